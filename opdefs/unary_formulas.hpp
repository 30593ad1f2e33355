// The longer formulas of unary.yaml.
#pragma once

#include <cmath>
#include <cstdint>
#include <opdock/formula/traits.hpp>

namespace opdock::formula {

/// SIMD lanes have a quicker overload.
template <class V>
OPDOCK_LANEWISE V reciprocal_sqrt(const V& x) {
  return 1 / sqrt(x);
}

/// Only exp(-|x|) is taken, so the far negative side fades through the subnormals instead of overflowing to zero.
template <class V>
OPDOCK_LANEWISE V logistic(const V& x) {
  const V decay = exp(-abs(x));
  return where(x < 0, decay, 1) / (1 + decay);
}

/// `like` gives the type. A GPU has its own overload, since its `pow` misses exact powers.
template <class V>
OPDOCK_LANEWISE V power_of_ten([[maybe_unused]] const V& like, double exponent) {
  return std::pow(10.0, exponent);
}

/// Scales, rounds and scales back, as PyTorch and NumPy do. A value with no such decimal place stays as it is.
template <FloatLanes V>
OPDOCK_LANEWISE V round_to_decimals(V x, std::int64_t decimals) {
  if (decimals == 0) return rint(x);
  const V scale = power_of_ten(x, std::abs(static_cast<double>(decimals)));
  if (decimals > 0) return where(abs(x * scale) < kInfinity<double>, rint(x * scale) / scale, x);
  const V units = rint(x / scale);
  return where(isinf(x), x, where(units == 0, units, units * scale));
}

}  // namespace opdock::formula
