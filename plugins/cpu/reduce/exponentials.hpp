// The sums of exponentials behind `logsumexp`, `log_softmax` and `cross_entropy`.
#pragma once

#include <cstdint>
#include <limits>

#include "reduce/sweeps.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Exponentials, relative to that of the largest element.
template <class T>
struct Exponentials {
  using Leading = Max<T>;
  static constexpr std::int64_t kCost = 8;
  /// The exponential of this is a normal number, and no count of such terms shows beside the leading 1.
  static constexpr T kNegligible = -85;

  explicit Exponentials(const void* /*settings*/) {}

  static OPDOCK_LANEWISE Mask<T> is_regular(Vec<T> peak) { return abs(peak) <= std::numeric_limits<T>::max(); }
  static OPDOCK_LANEWISE Vec<T> result(Vec<T> total, Vec<T> peak) { return peak + log(total); }

  static OPDOCK_LANEWISE Vec<T> factor(Vec<T> values, Vec<T> peak) {
    namespace math = formula::math;
    const Vec<T> x = at_least(values - peak, kNegligible);
    return math::add_to_exponent(math::exp_near_zero(math::Exponential(x).r), math::rounded_doublings(x));
  }

  template <class Sweep>
  static void measure(const Leaf& leaf, T* totals, T* peaks) {
    Sweep::template fold<Max<T>, T>(leaf, peaks);
    Sweep::template fold_against<Add<T>, T>(
        leaf, peaks, totals, [](Vec<T> values, Vec<T> peak) OPDOCK_INLINED { return factor(values, peak); });
  }
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
