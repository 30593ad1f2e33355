// What a complex Lane needs beyond the standard library. Its element is a std::complex, or a GPU's stand-in for that.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <opdock/formula/lane_math.hpp>

namespace opdock::formula {

/// The textbook product, as in PyTorch and NumPy. The standard one makes a library call to rescue infinities.
template <ComplexLanes V>
OPDOCK_LANEWISE V complex_product(V a, V b) {
  return typename V::Element(a.raw.real() * b.raw.real() - a.raw.imag() * b.raw.imag(),
                             a.raw.real() * b.raw.imag() + a.raw.imag() * b.raw.real());
}

/// Smith's method, which does not square the divisor and so does not overflow early.
template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> complex_quotient(Lane<Z<T>> dividend, Lane<Z<T>> divisor) {
  const T a = dividend.raw.real();
  const T b = dividend.raw.imag();
  const T c = divisor.raw.real();
  const T d = divisor.raw.imag();
  if (c == 0 && d == 0) return dividend.raw / T{0};
  if (std::abs(c) >= std::abs(d)) {
    const T ratio = d / c;
    return Z<T>(a + b * ratio, b - a * ratio) / (c + d * ratio);
  }
  const T ratio = c / d;
  return Z<T>(a * ratio + b, b * ratio - a) / (c * ratio + d);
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
  constexpr double kLn2Rest = 0x1.abc9e3b39803fp-56;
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

// In single precision, the standard library's tangents and inverse functions pass 4 ulp.
#define OPDOCK_THROUGH_DOUBLE(name)                       \
  template <template <class> class Z>                     \
  OPDOCK_LANEWISE Lane<Z<float>> name(Lane<Z<float>> z) { \
    return Z<float>(name(Lane(Z<double>(z.raw))).raw);    \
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

/// Small whole exponents multiply, which is quicker and more accurate.
template <template <class> class Z, class T>
OPDOCK_LANEWISE Lane<Z<T>> pow(Lane<Z<T>> x, Lane<Z<T>> y) {
  const T n = y.raw.real();
  if (y.raw == T{0.5}) return sqrt(x);
  if (y.raw != std::rint(n) || std::abs(n) > 4) return Z<T>(principal_power(Z<double>(x.raw), Z<double>(y.raw)));
  Lane<Z<T>> power = n == 0 ? 1 : x;
  for (int factors = static_cast<int>(std::abs(n)); factors > 1; --factors) power *= x;
  return n < 0 ? 1 / power : power;
}

}  // namespace opdock::formula
