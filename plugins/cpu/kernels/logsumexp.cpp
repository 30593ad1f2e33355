// `logsumexp`.
#include <cstdint>
#include <limits>
#include <opdock/args/statistics.hpp>
#include <opdock/plugin.hpp>

#include "reduce/exponentials.hpp"
#include "reduce/relative.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// Exponentials, relative to that of the largest element.
template <class T>
struct Exponentials {
  using Leading = Max<T>;
  static constexpr std::int64_t kCost = kExponentialCost;

  explicit Exponentials(const void* /*settings*/) {}

  static OPDOCK_LANEWISE Mask<T> is_regular(Vec<T> peak) { return abs(peak) <= std::numeric_limits<T>::max(); }
  static OPDOCK_LANEWISE Vec<T> result(Vec<T> total, Vec<T> peak) { return peak + log(total); }
  static OPDOCK_LANEWISE Vec<T> factor(Vec<T> values, Vec<T> peak) { return decay(values - peak); }

  template <class Sweep>
  static void measure(const Leaf& leaf, T* totals, T* peaks) {
    Sweep::template fold<Max<T>, T>(leaf, peaks);
    sum_exponentials<Sweep>(leaf, peaks, totals);
  }
};

template <class T>
void logsumexp(const args::logsumexp& args, const Tensor& result) {
  reduce(RelativeReduction<Exponentials<T>, T>::kReducer, args.input, dim_set(*args.dim), result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  registrar.add_kernel<cpu::logsumexp<float>>(args::logsumexp::kDTypes.without(DType::float64), options);
  registrar.add_kernel<cpu::logsumexp<double>>(DType::float64, options);
}
