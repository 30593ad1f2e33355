// Logarithms and inverse hyperbolic functions of a Vec.
#pragma once

#include <numbers>
#include <opdock/formula/vec_float.hpp>

namespace opdock::formula::inline OPDOCK_ISA {
namespace math {

/// log(m) for m in [0.75, 1.5), as 2 atanh(s) with s = f / (2 + f). The exact f = m - 1 carries most of the result.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> log_near_one(Vec<T, N> m) {
  const Vec<T, N> f = m - 1;
  const Vec<T, N> s = f / (m + 1);
  const Vec<T, N> z = s * s;
  return fma(s, fma(z, polynomial<coefficients::kLog<T>>(z), -f), f);
}

/// log((1 + x) * 2^doublings). It does not keep the sign of a zero.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> log_of_one_plus(Vec<T, N> x, Vec<T, N> doublings = -0.0) {
  const Vec<T, N> sum = 1 + x;
  const Vec<T, N> lost = (x - (sum - 1)) / sum;
  const auto [mantissa, exponent] = normalise(sum);
  return fma(exponent + doublings, std::numbers::ln2, log_near_one(mantissa) + where(isnan(lost), 0, lost));
}

/// From here on, x^2 + 1 and x^2 - 1 are as good as x^2, and asinh and acosh are log(2 x).
inline constexpr double kHugeForHyperbolics = 0x1p54;

}  // namespace math

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> log(Vec<T, N> x) {
  const auto [mantissa, exponent] = math::normalise(x);
  return fma(exponent, std::numbers::ln2, math::log_near_one(mantissa));
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> log2(Vec<T, N> x) {
  const auto [mantissa, exponent] = math::normalise(x);
  return fma(math::log_near_one(mantissa), std::numbers::log2e, exponent);
}

/// log10(2) is in two parts, so that powers of ten give integers.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> log10(Vec<T, N> x) {
  constexpr double kHead = 0x1.344p-2;
  constexpr double kTail = 0x1.3509f79fef312p-18;
  const auto [mantissa, exponent] = math::normalise(x);
  return fma(exponent, kHead, fma(math::log_near_one(mantissa), std::numbers::log10e, exponent * kTail));
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> log1p(Vec<T, N> x) {
  return copysign(math::log_of_one_plus(x), x);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> asinh(Vec<T, N> x) {
  const Vec<T, N> a = abs(x);
  const Mask<T, N> huge = a > math::kHugeForHyperbolics;
  const Vec<T, N> excess = fma(a, a / (1 + sqrt(fma(a, a, 1))), a);
  return copysign(math::log_of_one_plus(where(huge, a, excess), where(huge, 1, 0)), x);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> acosh(Vec<T, N> x) {
  const Vec<T, N> t = where(x < 1, kNan<T>, x - 1);
  const Mask<T, N> huge = x > math::kHugeForHyperbolics;
  return math::log_of_one_plus(where(huge, x, t + sqrt(fma(t, t, t + t))), where(huge, 1, 0));
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> atanh(Vec<T, N> x) {
  const Vec<T, N> a = abs(x);
  const Vec<T, N> twice = a + a;
  const Vec<T, N> excess = where(a > 1, kNan<T>, fma(twice, a / (1 - a), twice));
  return copysign(0.5 * math::log_of_one_plus(excess), x);
}

}  // namespace opdock::formula::inline OPDOCK_ISA
