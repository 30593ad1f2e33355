// The math functions of a Lane, over the standard library.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <numbers>
#include <opdock/formula/lane_type.hpp>
#include <opdock/formula/mixed.hpp>

namespace opdock::formula {

#define OPDOCK_FROM_STD(name, Kind)         \
  template <Kind T>                         \
  OPDOCK_LANEWISE Lane<T> name(Lane<T> x) { \
    return std::name(x.raw);                \
  }
#define OPDOCK_BINARY_FROM_STD(name)                   \
  template <std::floating_point T>                     \
  OPDOCK_LANEWISE Lane<T> name(Lane<T> a, Lane<T> b) { \
    return std::name(a.raw, b.raw);                    \
  }

// These serve complex numbers too.
OPDOCK_FROM_STD(sqrt, class)
OPDOCK_FROM_STD(exp, class)
OPDOCK_FROM_STD(log, class)
OPDOCK_FROM_STD(log10, class)
OPDOCK_FROM_STD(sin, class)
OPDOCK_FROM_STD(cos, class)
OPDOCK_FROM_STD(tan, class)
OPDOCK_FROM_STD(asin, class)
OPDOCK_FROM_STD(acos, class)
OPDOCK_FROM_STD(atan, class)
OPDOCK_FROM_STD(sinh, class)
OPDOCK_FROM_STD(cosh, class)
OPDOCK_FROM_STD(tanh, class)
OPDOCK_FROM_STD(asinh, class)
OPDOCK_FROM_STD(acosh, class)
OPDOCK_FROM_STD(atanh, class)

OPDOCK_FROM_STD(exp2, std::floating_point)
OPDOCK_FROM_STD(expm1, std::floating_point)
OPDOCK_FROM_STD(log2, std::floating_point)
OPDOCK_FROM_STD(log1p, std::floating_point)
OPDOCK_FROM_STD(erf, std::floating_point)
OPDOCK_FROM_STD(erfc, std::floating_point)
OPDOCK_FROM_STD(floor, std::floating_point)
OPDOCK_FROM_STD(ceil, std::floating_point)
OPDOCK_FROM_STD(trunc, std::floating_point)
OPDOCK_FROM_STD(rint, std::floating_point)
OPDOCK_BINARY_FROM_STD(copysign)
OPDOCK_BINARY_FROM_STD(pow)
OPDOCK_BINARY_FROM_STD(fmod)
OPDOCK_BINARY_FROM_STD(atan2)

#undef OPDOCK_BINARY_FROM_STD
#undef OPDOCK_FROM_STD

template <std::floating_point T>
OPDOCK_LANEWISE Lane<T> exact_fma(Lane<T> a, Lane<T> b, Lane<T> c) {
  return std::fma(a.raw, b.raw, c.raw);
}

template <class T>
OPDOCK_LANEWISE Lane<T> fma(Lane<T> a, Lane<T> b, Lane<T> c) {
  if constexpr (std::floating_point<T>) {
    return exact_fma(a, b, c);
  } else {
    return a * b + c;
  }
}

template <class T>
OPDOCK_LANEWISE auto isnan(Lane<T> x) {
  return x != x;
}

/// NaN if either is. Of two zeros, the first.
template <class T>
OPDOCK_LANEWISE Lane<T> maximum(Lane<T> a, Lane<T> b) {
  return where((a < b) | isnan(b), b, a);
}
template <class T>
OPDOCK_LANEWISE Lane<T> minimum(Lane<T> a, Lane<T> b) {
  return where((b < a) | isnan(b), b, a);
}

template <class T>
OPDOCK_LANEWISE Lane<typename Lane<T>::Real> abs(Lane<T> x) {
  if constexpr (std::integral<T>) {
    return where(x < 0, -x, x);
  } else {
    return std::abs(x.raw);
  }
}

/// The angle is reduced exactly, before it meets pi. Adding 0 makes the zeros positive.
template <std::floating_point T>
OPDOCK_LANEWISE Lane<T> sinc(Lane<T> x) {
  const Lane<T> n = rint(x);
  const Lane<T> sine = sin((x - n) * std::numbers::pi);
  return where(x == 0, 1, where(fmod(n, 2) == 0, sine, -sine) / (x * std::numbers::pi) + 0);
}

/// Newton's method on erf, or in the tails on log(erfc). Each starts on the side from which it cannot overshoot.
template <std::floating_point T>
OPDOCK_LANEWISE Lane<T> erfinv(Lane<T> x) {
  constexpr double kSlope = 2 * std::numbers::inv_sqrtpi;
  const Lane<T> a = abs(x);
  const bool central = a.raw < T{0.5};
  Lane<T> y = central ? a / kSlope : sqrt(-log(1 - a));
  for (int step = 0; step < 6 && a.raw < 1; ++step) {
    const Lane<T> miss = central ? a - erf(y) : log1p((erfc(y) - (1 - a)) / (1 - a)) * erfc(y);
    y += miss * exp(y * y) / kSlope;
  }
  return copysign(y, x);
}

}  // namespace opdock::formula
