// Logarithms and inverse hyperbolic functions of a Vec.
#pragma once

#include <numbers>
#include <opdock/formula/vec_float.hpp>

namespace opdock::formula::inline OPDOCK_ISA {
namespace math {

/// log(m) for m in [0.75, 1.5), as 2 atanh(s) with s = f / (2 + f). The exact f = m - 1 carries most of the result.
template <class T>
OPDOCK_LANEWISE Vec<T> log_near_one(Vec<T> m) {
  const Vec<T> f = m - 1;
  const Vec<T> s = f / (m + 1);
  const Vec<T> z = s * s;
  return fma(s, fma(z, polynomial<coefficients::kLog<T>>(z), -f), f);
}

/// log((1 + x) * 2^doublings). It does not keep the sign of a zero.
template <class T>
OPDOCK_LANEWISE Vec<T> log_of_one_plus(Vec<T> x, Vec<T> doublings = -0.0) {
  const Vec<T> sum = 1 + x;
  const Vec<T> lost = (x - (sum - 1)) / sum;
  const auto [mantissa, exponent] = normalise(sum);
  return fma(exponent + doublings, std::numbers::ln2, log_near_one(mantissa) + where(isnan(lost), 0, lost));
}

/// From here on, x^2 + 1 and x^2 - 1 are as good as x^2, and asinh and acosh are log(2 x).
inline constexpr double kHugeForHyperbolics = 0x1p54;

}  // namespace math

template <class T>
OPDOCK_LANEWISE Vec<T> log(Vec<T> x) {
  const auto [mantissa, exponent] = math::normalise(x);
  return fma(exponent, std::numbers::ln2, math::log_near_one(mantissa));
}

template <class T>
OPDOCK_LANEWISE Vec<T> log2(Vec<T> x) {
  const auto [mantissa, exponent] = math::normalise(x);
  return fma(math::log_near_one(mantissa), std::numbers::log2e, exponent);
}

/// log10(2) is in two parts, so that powers of ten give integers.
template <class T>
OPDOCK_LANEWISE Vec<T> log10(Vec<T> x) {
  constexpr double kHead = 0x1.344p-2;
  constexpr double kTail = 0x1.3509f79fef312p-18;
  const auto [mantissa, exponent] = math::normalise(x);
  return fma(exponent, kHead, fma(math::log_near_one(mantissa), std::numbers::log10e, exponent * kTail));
}

template <class T>
OPDOCK_LANEWISE Vec<T> log1p(Vec<T> x) {
  return copysign(math::log_of_one_plus(x), x);
}

template <class T>
OPDOCK_LANEWISE Vec<T> asinh(Vec<T> x) {
  const Vec<T> a = abs(x);
  const Mask<T> huge = a > math::kHugeForHyperbolics;
  const Vec<T> excess = fma(a, a / (1 + sqrt(fma(a, a, 1))), a);
  return copysign(math::log_of_one_plus(where(huge, a, excess), where(huge, 1, 0)), x);
}

template <class T>
OPDOCK_LANEWISE Vec<T> acosh(Vec<T> x) {
  const Vec<T> t = where(x < 1, kNan<T>, x - 1);
  const Mask<T> huge = x > math::kHugeForHyperbolics;
  return math::log_of_one_plus(where(huge, x, t + sqrt(fma(t, t, t + t))), where(huge, 1, 0));
}

template <class T>
OPDOCK_LANEWISE Vec<T> atanh(Vec<T> x) {
  const Vec<T> a = abs(x);
  const Vec<T> twice = a + a;
  const Vec<T> excess = where(a > 1, kNan<T>, fma(twice, a / (1 - a), twice));
  return copysign(0.5 * math::log_of_one_plus(excess), x);
}

}  // namespace opdock::formula::inline OPDOCK_ISA
