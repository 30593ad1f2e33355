// `swiglu` in one pass over memory, where its decomposition takes three. It is compiled once per instruction set.
#include <algorithm>
#include <cstdint>
#include <fused/args.hpp>
#include <opdock/formula/vec.hpp>
#include <opdock/formulas.hpp>
#include <opdock/plugin.hpp>

namespace {

using opdock::formula::load;
using opdock::formula::store;

constexpr std::int64_t kElementsWorthAThread = 1 << 13;

/// Half types load as float32, and are rounded as they are stored.
template <class T>
void gate_run(const T* gates, const T* ups, T* results, std::int64_t count) {
  using V = opdock::formula::VecFor<T>;
  const auto gated = [](V gate, V up) { return gate * opdock::formula::sigmoid(gate) * up; };
  std::int64_t i = 0;
  for (; i + V::kLanes <= count; i += V::kLanes) store(results + i, gated(load(gates + i), load(ups + i)));
  const std::int64_t rest = count - i;
  if (rest > 0) store(results + i, gated(load(gates + i, rest), load(ups + i, rest)), rest);
}

/// Both tensors are contiguous, so the input is a series of rows, each a run of gates and then a run of ups.
template <class T>
void swiglu(const fused::args::swiglu& args, const opdock::Tensor& result) {
  std::int64_t run = 1;
  for (std::int64_t dim = args.dim; dim < result.ndim(); ++dim) run *= result.size(dim);
  const T* input = args.input.data<T>();
  T* output = result.data<T>();
  opdock::parallel_for(result.numel(), kElementsWorthAThread, [=](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin / run; begin < end; ++row) {
      const std::int64_t count = std::min(end, (row + 1) * run) - begin;
      const T* gates = input + begin + (row * run);
      gate_run(gates, gates + run, output + begin, count);
      begin += count;
    }
  });
}

}  // namespace

// float16 reaches the float32 kernel by widening, and float64 takes the decomposition.
OPDOCK_REGISTER(registrar) {
  registrar.add_kernel<swiglu<float>>(opdock::DType::float32);
  registrar.add_kernel<swiglu<opdock::BFloat16>>(opdock::DType::bfloat16);
}
