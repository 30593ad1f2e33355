// A kernel that leans on its own C++ library: containers, streams, locales and exceptions.
#include <algorithm>
#include <opdock/args.hpp>
#include <opdock/plugin.hpp>
#include <sstream>
#include <vector>

namespace {

constexpr float kRefused = 13.5F;

void negate(const opdock::args::neg& args, const opdock::Tensor& result) {
  const std::vector<float> input(args.input.data<float>(), args.input.data<float>() + args.input.numel());
  if (input == std::vector{kRefused}) {
    std::ostringstream message;
    message << "refused " << kRefused << " in code from gcc " << __GNUC__;
    throw opdock::ValueError(message.str());
  }
  std::ranges::transform(input, result.data<float>(), [](float value) { return -value; });
}

OpdockStatus initialise(OpdockRegistrar* registrar) {
  return opdock::guard(
      [&] { opdock::Registrar(registrar).add_kernel<negate>(opdock::DType::float32, {.priority = 20}); });
}

}  // namespace

OPDOCK_PLUGIN("old_cxx", "1.0", OPDOCK_SERVES_DEVICES("cpu") OPDOCK_SERVES_OPS("neg"), initialise)
