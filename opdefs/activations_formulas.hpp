// The longer formulas of activations.yaml.
#pragma once

#include <numbers>
#include <opdock/formula/traits.hpp>

namespace opdock::formula {

/// SIMD lanes have a quicker overload.
template <class V>
OPDOCK_LANEWISE V normal_cdf(const V& x) {
  return 0.5 * erfc(x * (-1 / std::numbers::sqrt2));
}

/// (1 + tanh(u)) / 2 is 1 / (1 + exp(-2 u)), which is cheaper and does not cancel.
template <class V>
OPDOCK_LANEWISE V gelu_by_tanh(const V& x) {
  constexpr double kSlope = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x / (1 + exp(x * (kSlope + kSlope * 0.044715 * x * x)));
}

}  // namespace opdock::formula
