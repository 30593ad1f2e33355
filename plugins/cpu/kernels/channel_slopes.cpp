// `leaky_relu` with slopes that stay the same along runs, as `prelu` has them. The formula's kernel would first spread
// each over a buffer; it serves every other call.
#include <algorithm>
#include <cstdint>
#include <opdock/args/activations.hpp>
#include <opdock/plugin.hpp>

#include "batch.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kShortestRun = 64;

template <class T>
Outcome leak_in_runs(const args::leaky_relu_tensor& args, const Tensor& result) {
  const Tensor& slopes = args.negative_slope;
  const bool streams = hints_for(2 * result.numel() * size_of(result.dtype())) != 0;
  if (streams || !args.input.is_contiguous() || !result.is_contiguous()) return Outcome::declined;
  Batch<1> runs;
  for (int dim = slopes.ndim() - 1; dim >= 0; --dim) runs.add(slopes.shape()[dim], {slopes.strides()[dim]});
  const Batch<1>::Dim run = runs.take_run(1);
  if (run.strides[0] != 0 || run.size < kShortestRun) return Outcome::declined;

  parallel_for(result.numel(), grain_for(2 * sizeof(T)), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t number = begin / run.size; begin < end; ++number) {
      const std::int64_t count = std::min((number + 1) * run.size, end) - begin;
      const T* const from = args.input.data<T>() + begin;
      const Vec<T> slope = slopes.data<T>()[runs.offsets(number)[0]];
      map_row(result.data<T>() + begin, count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
        const Vec<T> values = load(from + index, left...);
        return where(values > 0, values, values * slope);
      });
      begin += count;
    }
  });
  return Outcome::done;
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.priority = 1, .takes = kAnyStrides};
  registrar.add_kernel<cpu::leak_in_runs<float>>(DType::float32, options);
  registrar.add_kernel<cpu::leak_in_runs<double>>(DType::float64, options);
}
