// The longer formulas of binary.yaml.
#pragma once

#include <concepts>
#include <opdock/formula/traits.hpp>

#ifdef OPDOCK_ISA
#include <opdock/formula/vec_reciprocal.hpp>
#endif

namespace opdock::formula {

/// Whether rounding the quotient down, instead of towards zero, changes it. `rest` is what fmod gave.
template <class V>
OPDOCK_LANEWISE auto floor_differs(const V& rest, const V& divisor) {
  return (rest != 0) & ((rest < 0) ^ (divisor < 0));
}

template <class V>
OPDOCK_LANEWISE V floored_remainder(const V& dividend, const V& divisor) {
  const V rest = fmod(dividend, divisor);
  return where(floor_differs(rest, divisor), rest + divisor, rest);
}

template <IntegerLanes V>
OPDOCK_LANEWISE V floored_quotient(V dividend, V divisor) {
  const V quotient = dividend / divisor;
  return where(floor_differs(dividend - quotient * divisor, divisor), quotient - 1, quotient);
}

/// Python's `//`. It goes by the exact remainder, since floor(1 / 0.1) is 10 although 0.1 fits only nine times.
template <FloatLanes V>
OPDOCK_LANEWISE V floored_quotient(V dividend, V divisor) {
  const V rest = fmod(dividend, divisor);
  const V truncated = (dividend - rest) / divisor;
  const V nearly_whole = where(floor_differs(rest, divisor), truncated - 1, truncated);
  const V below = floor(nearly_whole);
  const V ratio = dividend / divisor;
  return where(divisor == 0, ratio, copysign(where(nearly_whole - below > 0.5, below + 1, below), ratio));
}

/// Equal operands are taken apart, since two infinities have no difference.
template <class V>
OPDOCK_LANEWISE V log_of_summed_exps(const V& a, const V& b) {
  return maximum(a, b) + log1p(exp(where(a == b, 0, -abs(a - b))));
}

/// Works from the nearer end, so that the weights 0 and 1 give the ends exactly.
template <class V>
OPDOCK_LANEWISE V point_between(const V& start, const V& end, const V& weight, const auto& near_start) {
  return where(near_start, start, end) + where(near_start, weight, weight - 1) * (end - start);
}

template <class V>
OPDOCK_LANEWISE auto within_tolerance(const V& a, const V& b, const V& rtol, const V& atol, bool equal_nan) {
  const auto distance = abs(a - b);
  const auto close = (a == b) | ((distance < kInfinity<double>)&(distance <= abs(atol) + abs(rtol * b)));
  return equal_nan ? close | (isnan(a) & isnan(b)) : close;
}

// Quicker loops for operands that come as numbers. See `block`.
// NOLINTBEGIN(readability-identifier-naming): opgen names these after their ops
struct clamp_formula;
struct div_rounded_formula;
struct floor_divide_formula;
struct pow_formula;
struct remainder_formula;
struct xlogy_formula;
// NOLINTEND(readability-identifier-naming)

template <FloatLanes V>
void with_shortcut(const clamp_formula&, auto use, V min, V max) {
  if (any_lane(isnan(min) | isnan(max))) return;
  use([](auto x, auto low, auto high) { return at_most(at_least(x, low), high); }, min, max);
}

template <IntegerLanes V>
void use_floored_reciprocal(auto use, V other) {
  with_reciprocal(other, [&](V multiplier, V shift) {
    use([](V x, V by, V bits) { return floored_by_reciprocal(x, by, bits); }, multiplier, shift);
  });
}

template <IntegerLanes V>
void with_shortcut(const floor_divide_formula&, auto use, V other) {
  use_floored_reciprocal(use, other);
}

template <std::same_as<div_rounded_formula> Formula, IntegerLanes V>
void with_shortcut(const Formula&, auto use, V other, typename Formula::RoundingMode rounding_mode) {
  if (rounding_mode == Formula::RoundingMode::floor) {
    use_floored_reciprocal(use, other);
    return;
  }
  with_reciprocal(other, [&](V multiplier, V shift) {
    // Raised by one less than the divisor, a negative dividend has the truncated quotient for its floored one.
    use([](V x, V raise, V by, V bits) { return floored_by_reciprocal(where(x < 0, x + raise, x), by, bits); },
        other - 1, multiplier, shift);
  });
}

template <IntegerLanes V>
void with_shortcut(const remainder_formula&, auto use, V other) {
  with_reciprocal(other, [&](V multiplier, V shift) {
    use([](V x, V divisor, V by, V bits) { return x - floored_by_reciprocal(x, by, bits) * divisor; }, other,
        multiplier, shift);
  });
}

template <Lanes V>
void with_shortcut(const pow_formula&, auto use, V exponent) {
  with_common_power(exponent, use);
}

template <FloatLanes V>
void with_shortcut(const xlogy_formula&, auto use, V other) {
  if (any_lane(isnan(other))) return;
  use([](auto x, auto logarithm) { return where(x == 0, 0, x * logarithm); }, log(other));
}

}  // namespace opdock::formula
