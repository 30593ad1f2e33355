// What a complex Lane needs beyond the standard library.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <opdock/formula/lane_math.hpp>

namespace opdock::formula {

template <class T>
using ComplexLane = Lane<std::complex<T>>;

/// The textbook product, as in PyTorch and NumPy. The standard one makes a library call to rescue infinities.
template <class T>
OPDOCK_LANEWISE ComplexLane<T> complex_product(ComplexLane<T> a, ComplexLane<T> b) {
  return std::complex<T>(a.raw.real() * b.raw.real() - a.raw.imag() * b.raw.imag(),
                         a.raw.real() * b.raw.imag() + a.raw.imag() * b.raw.real());
}

/// Smith's method, which does not square the divisor and so does not overflow early.
template <class T>
OPDOCK_LANEWISE ComplexLane<T> complex_quotient(ComplexLane<T> dividend, ComplexLane<T> divisor) {
  const T a = dividend.raw.real();
  const T b = dividend.raw.imag();
  const T c = divisor.raw.real();
  const T d = divisor.raw.imag();
  if (c == 0 && d == 0) return dividend.raw / T{0};
  if (std::abs(c) >= std::abs(d)) {
    const T ratio = d / c;
    return std::complex<T>(a + b * ratio, b - a * ratio) / (c + d * ratio);
  }
  const T ratio = c / d;
  return std::complex<T>(a * ratio + b, b * ratio - a) / (c * ratio + d);
}

template <class T>
OPDOCK_LANEWISE Flag<T> isinf(ComplexLane<T> z) {
  return {std::isinf(z.raw.real()) || std::isinf(z.raw.imag())};
}

template <class T>
OPDOCK_LANEWISE ComplexLane<T> exp2(ComplexLane<T> z) {
  const T size = std::exp2(z.raw.real());
  if (z.raw.imag() == 0) return std::complex<T>(size, z.raw.imag());
  // The angle is in two parts, as its rounding would grow with the imaginary part.
  constexpr double kLn2Rest = 0x1.abc9e3b39803fp-56;
  const double y = z.raw.imag();
  const double angle = y * std::numbers::ln2;
  const double rest = std::fma(y, std::numbers::ln2, -angle) + y * kLn2Rest;
  const auto direction = complex_product<double>(std::complex(std::cos(angle), std::sin(angle)),
                                                 std::complex(std::cos(rest), std::sin(rest)));
  return size * std::complex<T>(direction.raw);
}

template <class T>
OPDOCK_LANEWISE ComplexLane<T> expm1(ComplexLane<T> z) {
  const T x = z.raw.real();
  const T y = z.raw.imag();
  if (!(std::abs(x) < 1)) return exp(z) - 1;
  const T half_sine = std::sin(y / 2);
  return std::complex<T>(std::expm1(x) * std::cos(y) - 2 * half_sine * half_sine, std::exp(x) * std::sin(y));
}

template <class T>
OPDOCK_LANEWISE ComplexLane<T> log2(ComplexLane<T> z) {
  return std::log(z.raw) / std::numbers::ln2_v<T>;
}

template <class T>
OPDOCK_LANEWISE ComplexLane<T> log1p(ComplexLane<T> z) {
  const T x = z.raw.real();
  const T y = z.raw.imag();
  if (!(std::norm(z.raw) < T{0.25})) return std::log(z.raw + T{1});
  return std::complex<T>(std::log1p(x * (2 + x) + y * y) / 2, std::atan2(y, 1 + x));
}

// In single precision, the standard library's tangents and inverse functions pass 4 ulp.
#define OPDOCK_THROUGH_DOUBLE(name)                                     \
  OPDOCK_LANEWISE ComplexLane<float> name(ComplexLane<float> z) {       \
    return std::complex<float>(std::name(std::complex<double>(z.raw))); \
  }
OPDOCK_THROUGH_DOUBLE(tan)
OPDOCK_THROUGH_DOUBLE(tanh)
OPDOCK_THROUGH_DOUBLE(asin)
OPDOCK_THROUGH_DOUBLE(acos)
OPDOCK_THROUGH_DOUBLE(atan)
OPDOCK_THROUGH_DOUBLE(asinh)
OPDOCK_THROUGH_DOUBLE(acosh)
OPDOCK_THROUGH_DOUBLE(atanh)
#undef OPDOCK_THROUGH_DOUBLE

/// The real part is reduced exactly, before it meets pi.
template <class T>
OPDOCK_LANEWISE ComplexLane<T> sinc(ComplexLane<T> z) {
  constexpr T kPi = std::numbers::pi_v<T>;
  const T n = std::rint(z.raw.real());
  // Far from the real axis the sine would overflow before the quotient does, so half of its growth comes afterwards.
  const T deferred = std::abs(z.raw.imag()) > 20 ? z.raw.imag() / 2 : 0;
  const ComplexLane<T> sine = std::sin((z.raw - std::complex<T>(n, deferred)) * kPi);
  const ComplexLane<T> quotient = (std::fmod(n, T{2}) == 0 ? sine : -sine) / (z.raw * kPi);
  return where(z == 0, 1, ComplexLane<T>(quotient.raw * std::exp(std::abs(deferred) * kPi)));
}

/// Small whole exponents multiply, which is quicker than exp(y log(x)) and more accurate.
template <class T>
OPDOCK_LANEWISE ComplexLane<T> pow(ComplexLane<T> x, ComplexLane<T> y) {
  const T n = y.raw.real();
  if (y.raw == T{0.5}) return sqrt(x);
  if (y.raw != std::rint(n) || std::abs(n) > 4) {
    return std::complex<T>(std::pow(std::complex<double>(x.raw), std::complex<double>(y.raw)));
  }
  ComplexLane<T> power = n == 0 ? 1 : x;
  for (int factors = static_cast<int>(std::abs(n)); factors > 1; --factors) power *= x;
  return n < 0 ? 1 / power : power;
}

}  // namespace opdock::formula
