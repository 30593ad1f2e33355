// How `multinomial` draws classes, in arithmetic that is the same on every device. See distributions.hpp.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>
#include <opdock/sampling/distributions.hpp>

namespace opdock::sampling {

inline constexpr const char* kBadWeight = "'input' must hold finite weights that are not negative";
inline constexpr const char* kTooFewClasses = "a row of 'input' has too few positive weights for 'num_samples'";

/// Whether each sample is one draw among the running totals of the weights. If not, the classes race.
constexpr bool draws_by_totals(std::int64_t samples, bool replacement) { return replacement || samples == 1; }

/// Totals are exact: each weight becomes the whole part of its share of the largest, times this.
constexpr double weight_scale(std::int64_t classes) {
  return static_cast<double>(std::uint64_t{1} << (63 - std::bit_width(static_cast<std::uint64_t>(classes))));
}

template <class V>
OPDOCK_LANEWISE auto is_weight(const V& x) {
  constexpr double kInfinity = formula::kInfinity<double>;
  return (x >= 0) & (x < +kInfinity);
}

/// atanh(s) / s, in s^2.
inline constexpr std::array kAtanhSeries{1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13, 1.0 / 15};

/// -log(x) to 13 digits, for a double in [2^-63, 1).
template <class V>
OPDOCK_LANEWISE V portable_minus_log(V x) {
  V doublings = x * 0;
  for (int count = 32; count > 0; count /= 2) {
    const V larger = x * static_cast<double>(std::uint64_t{1} << count);
    const auto fits = larger < +std::numbers::sqrt2;
    doublings = where(fits, doublings + count, doublings);
    x = where(fits, larger, x);
  }
  const V s = (x - 1) / (x + 1);
  return doublings * +std::numbers::ln2 - s * 2 * unfused_polynomial<kAtanhSeries>(s * s);
}

/// The classes with the largest keys are a sample without replacement, in order. A key is the root of a weight over an
/// exponential variate: so it cannot overflow, and is zero only where the weight is.
template <class V, class Bits>
OPDOCK_LANEWISE V race_key(const V& weight, const Bits& bits) {
  return sqrt(weight) / sqrt(portable_minus_log(unit<double>(bits | 1)));
}

}  // namespace opdock::sampling
