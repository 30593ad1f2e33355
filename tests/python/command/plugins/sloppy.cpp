// The kernels of sloppy.yaml.
#include <algorithm>
#include <opdock/plugin.hpp>
#include <sloppy/args.hpp>

namespace {

template <class Args>
void identity(const Args& args, const opdock::Tensor& result) {
  const opdock::Tensor& input = args.input;
  std::copy_n(input.data<float>(), result.numel(), result.data<float>());
}

}  // namespace

OPDOCK_REGISTER(registrar) {
  registrar.add_kernel<identity<sloppy::args::partial>>(opdock::DType::float32);
  registrar.add_kernel<identity<sloppy::args::misshapen>>(opdock::DType::float32);
}
