// The longer formulas of activations.yaml.
#pragma once

#include <numbers>
#include <opdock/formula/activations.hpp>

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

template <class V>
OPDOCK_LANEWISE V ramp_to_one(const V& x) {
  return minimum(maximum((x + 3) * (1.0 / 6), 0), 1);
}

/// With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e (e + 2). From 20 on that is 1 in any precision.
template <class V>
OPDOCK_LANEWISE V tanh_of_softplus(const V& x) {
  const V e = exp(minimum(x, 20));
  const V n = e * (e + 2);
  return n / (n + 2);
}

/// What rounding has kept from `product`, which is a * b. Tensors have no fma, so their factors are split in halves.
template <class V>
OPDOCK_LANEWISE V product_error(const V& a, const V& b, const V& product) {
  if constexpr (Lanes<V>) {
    return exact_fma(a, b, -product);
  } else {
    const double splitter = a.dtype() == DType::float64 ? 0x1p27 + 1 : 0x1p12 + 1;
    const V a_scaled = a * splitter;
    const V b_scaled = b * splitter;
    const V a_high = a_scaled - (a_scaled - a);
    const V b_high = b_scaled - (b_scaled - b);
    const V a_low = a - a_high;
    const V b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
  }
}

/// exp would magnify the rounding of beta * x, so that is made up for. Far out, the exponential is kept from
/// underflowing until it has been divided by beta.
template <class V>
OPDOCK_LANEWISE V sharpened_softplus(const V& x, const V& beta, const V& threshold) {
  if constexpr (Lanes<V>) {
    if (all_lanes(beta == 1)) return where(x > threshold, x, maximum(x, 0) + softplus_excess(x));
  }
  constexpr double kExpOfMinus64 = 1.6038108905486378e-28;
  const V scaled = x * beta;
  const V size = abs(scaled);
  const V lost = product_error(x, beta, scaled);
  const V rough = exp(where(size > 64, 64 - size, -size));
  const V decay = where(abs(lost) < 1, rough + rough * where(scaled < 0, lost, -lost), rough);
  const V excess = where(size > 64, decay / beta * kExpOfMinus64, log1p_of_fraction(decay) / beta);
  return where(scaled > threshold, x, where(scaled > 0, x + excess, excess));
}

}  // namespace opdock::formula
