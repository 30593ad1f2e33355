// Takes over `relu` for float32 on the CPU.
#include <cstdint>
#include <opdock/args.hpp>
#include <opdock/plugin.hpp>

namespace {

constexpr std::int64_t kElementsWorthAThread = 1 << 15;

// The call has been checked, and both tensors are contiguous and of one shape.
opdock::Outcome relu(const opdock::args::relu& args, const opdock::Tensor& result) {
  const float* input = args.input.data<float>();
  auto* output = result.data<float>();
  opdock::parallel_for(result.numel(), kElementsWorthAThread, [=](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) output[i] = input[i] <= 0 ? 0 : input[i];  // NaN passes
  });
  return opdock::Outcome::done;
}

}  // namespace

// The highest priority wins, and the bundled kernels have 0 or 10.
OPDOCK_REGISTER(registrar) { registrar.add_kernel<relu>(opdock::DType::float32, {.priority = 20}); }
