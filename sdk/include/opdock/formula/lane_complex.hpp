// What a complex Lane needs beyond the standard library. Its element is a std::complex, or a GPU's stand-in for that.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <opdock/formula/lane_math.hpp>

namespace opdock::formula {

/// What double precision leaves of log(2).
inline constexpr double kLn2Rest = 0x1.abc9e3b39803fp-56;
/// Whole exponents up to this size multiply, which is quicker and more accurate.
inline constexpr int kMostMultipliedPower = 4;

template <class V>
struct Parts {
  V real;
  V imag;
};

/// (a + bi) (c + di) by the textbook, as in PyTorch and NumPy. The standard library makes a call to rescue infinities.
template <class V>
OPDOCK_LANEWISE Parts<V> product_of_parts(V a, V b, V c, V d) {
  return {a * c - b * d, a * d + b * c};
}

/// (a + bi) / (c + di) by Smith's method, which does not square the divisor and so does not overflow early.
template <class V>
OPDOCK_LANEWISE Parts<V> quotient_of_parts(V a, V b, V c, V d) {
  const auto flat = abs(c) >= abs(d);
  const V larger = where(flat, c, d);
  const V smaller = where(flat, d, c);
  const V ratio = smaller / larger;
  const V real = where(flat, a + b * ratio, a * ratio + b);
  const V imag = where(flat, b - a * ratio, b * ratio - a);
  const auto by_zero = (c == 0) & (d == 0);
  const V divisor = where(by_zero, V(0), larger + smaller * ratio);
  return {where(by_zero, a, real) / divisor, where(by_zero, b, imag) / divisor};
}

template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> complex_product(Lane<Z<T>> a, Lane<Z<T>> b) {
  const Parts<T> parts = product_of_parts(a.raw.real(), a.raw.imag(), b.raw.real(), b.raw.imag());
  return Z<T>(parts.real, parts.imag);
}

template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> complex_quotient(Lane<Z<T>> a, Lane<Z<T>> b) {
  const auto parts = quotient_of_parts<Lane<T>>(a.raw.real(), a.raw.imag(), b.raw.real(), b.raw.imag());
  return Z<T>(parts.real.raw, parts.imag.raw);
}

template <template <class> class Z, class T>
OPDOCK_LANEWISE Flag<T> isinf(Lane<Z<T>> z) {
  return {std::isinf(z.raw.real()) || std::isinf(z.raw.imag())};
}

template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> exp2(Lane<Z<T>> z) {
  const T size = std::exp2(z.raw.real());
  if (z.raw.imag() == 0) return Z<T>(size, z.raw.imag());
  // The angle is in two parts, as its rounding would grow with the imaginary part.
  const double y = z.raw.imag();
  const double angle = y * std::numbers::ln2;
  const double rest = std::fma(y, std::numbers::ln2, -angle) + y * kLn2Rest;
  const auto direction =
      Lane(Z<double>(std::cos(angle), std::sin(angle))) * Lane(Z<double>(std::cos(rest), std::sin(rest)));
  return size * Z<T>(direction.raw);
}

template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> expm1(Lane<Z<T>> z) {
  const T x = z.raw.real();
  const T y = z.raw.imag();
  if (!(std::abs(x) < 1)) return exp(z) - 1;
  const T half_sine = std::sin(y / 2);
  return Z<T>(std::expm1(x) * std::cos(y) - 2 * half_sine * half_sine, std::exp(x) * std::sin(y));
}

template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> log2(Lane<Z<T>> z) {
  return log(z).raw / T{std::numbers::ln2_v<T>};
}

template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> log1p(Lane<Z<T>> z) {
  const T x = z.raw.real();
  const T y = z.raw.imag();
  if (!(x * x + y * y < T{0.25})) return log(Lane(z.raw + T{1}));
  return Z<T>(std::log1p(x * (2 + x) + y * y) / 2, std::atan2(y, 1 + x));
}

/// The real part is reduced exactly, before it meets pi.
template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> sinc(Lane<Z<T>> z) {
  constexpr T kPi = std::numbers::pi_v<T>;
  const T n = std::rint(z.raw.real());
  // Far from the real axis the sine would overflow before the quotient does, so half of its growth comes afterwards.
  const T deferred = std::abs(z.raw.imag()) > 20 ? z.raw.imag() / 2 : 0;
  const Lane<Z<T>> sine = sin(Lane((z.raw - Z<T>(n, deferred)) * kPi));
  const Lane<Z<T>> quotient = (std::fmod(n, T{2}) == 0 ? sine : -sine) / (z.raw * kPi);
  return where(z == 0, 1, Lane(quotient.raw * std::exp(std::abs(deferred) * kPi)));
}

/// exp(y log(x))
inline std::complex<double> principal_power(std::complex<double> x, std::complex<double> y) { return std::pow(x, y); }

template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> pow(Lane<Z<T>> x, Lane<Z<T>> y) {
  const T n = y.raw.real();
  if (y.raw == T{0.5}) return sqrt(x);
  if (y.raw != std::rint(n) || std::abs(n) > kMostMultipliedPower)
    return Z<T>(principal_power(Z<double>(x.raw), Z<double>(y.raw)));
  Lane<Z<T>> power = n == 0 ? 1 : x;
  for (int factors = static_cast<int>(std::abs(n)); factors > 1; --factors) power *= x;
  return n < 0 ? 1 / power : power;
}

}  // namespace opdock::formula
