// Functions of a Vec for the narrow domains on which activations and losses need them.
#pragma once

#include <numbers>
#include <opdock/formula/vec_exp.hpp>

namespace opdock::formula::inline OPDOCK_ISA {

/// log(1 + x) for x in [0, 1]. The upper half is log(2) + log(1 + f) with an exact f, so 1 + x is never rounded.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> log1p_of_fraction(Vec<T, N> x) {
  const Mask<T, N> upper = x > 0.5;
  const Vec<T, N> f = where(upper, fma(x, 0.5, -0.5), x);
  const Vec<T, N> s = f / (f + 2);
  const Vec<T, N> z = s * s;
  return fma(s, fma(z, math::polynomial<coefficients::kLog<T>>(z), -f), f) + where(upper, std::numbers::ln2, 0);
}

/// Lanes that are not negative give any number.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> expm1_of_negative(Vec<T, N> x) {
  return math::moderate_expm1(at_least(x, -41));
}

}  // namespace opdock::formula::inline OPDOCK_ISA
