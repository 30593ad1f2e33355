// The longer formulas of binary.yaml.
#pragma once

#include <opdock/formula/traits.hpp>

namespace opdock::formula {

struct pow_formula;  // NOLINT(readability-identifier-naming): opgen names it after the op

/// Gives each common exponent a loop of its own, where it comes as a number.
template <Lanes V>
  requires(!IntegerLanes<V>)
OPDOCK_LANEWISE bool with_shortcut(const pow_formula&, V exponent, auto use) {
  return with_common_power(exponent, use);
}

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

}  // namespace opdock::formula
