// The longer formulas of distributions.yaml.
#pragma once

#include <numbers>
#include <opdock/formula/traits.hpp>
#include <utility>

namespace opdock::formula {

inline constexpr double kLogOfRootOfTwoPi = 0.91893853320467274;

/// The difference of two finite numbers may overflow. `halved` tells where this holds half of it instead.
template <class V>
struct Difference {
  decltype(std::declval<V>() == 0) halved;
  V value;

  OPDOCK_LANEWISE Difference(const V& a, const V& b)
      : halved(abs(a - b) == kInfinity<double>), value(where(halved, a * 0.5 - b * 0.5, a - b)) {}
};

template <class V>
OPDOCK_LANEWISE V log_of_width(const V& low, const V& high) {
  const Difference<V> width(high, low);
  const V logarithm = log(width.value);
  return where(width.halved, logarithm + std::numbers::ln2, logarithm);
}

template <class V>
OPDOCK_LANEWISE V inverse_of_width(const V& low, const V& high) {
  const Difference<V> width(high, low);
  const V inverse = 1 / width.value;
  return where(width.halved, inverse * 0.5, inverse);
}

/// NaN where an operand is, or the bounds are in the wrong order.
template <class V>
OPDOCK_LANEWISE V on_support(const V& value, const V& low, const V& high, const V& inside, double outside) {
  return where(((value < low) | (value >= high)) & (low <= high), outside,
               where((low <= value) & (value < high), inside, kNan<double>));
}

template <class V>
OPDOCK_LANEWISE V normal_log_density(const V& value, const V& loc, const V& scale) {
  const Difference<V> distance(value, loc);
  const V ratio = distance.value / scale;
  const V deviations = where(distance.halved, ratio * 2, ratio);
  return deviations * -0.5 * deviations - (log(scale) + kLogOfRootOfTwoPi);
}

}  // namespace opdock::formula
