// The complex functions of the standard library for device code, in double precision, with the branch cuts of C99.
#pragma once

#include <cmath>
#include <numbers>
#include <opdock/gpu/stored.hpp>

namespace opdock::gpu::complex_math {

using Z = Complex<double>;

/// The square of a number between this and its inverse is a normal number.
inline constexpr double kHuge = 0x1p500;
/// Beyond this, exp may overflow before its product with a sine does.
inline constexpr double kExpLimit = 709;

OPDOCK_ANYWHERE Z times_i(Z z) { return {-z.imag(), z.real()}; }
OPDOCK_ANYWHERE Z over_i(Z z) { return {z.imag(), -z.real()}; }
OPDOCK_ANYWHERE double larger_part(Z z) { return std::fmax(std::abs(z.real()), std::abs(z.imag())); }
OPDOCK_ANYWHERE bool is_infinite_without_angle(Z z) { return std::isinf(z.real()) && !std::isfinite(z.imag()); }

OPDOCK_ANYWHERE double by_size(double size, double if_tiny, double otherwise, double if_huge) {
  if (size > kHuge) return if_huge;
  return size < 1 / kHuge ? if_tiny : otherwise;
}

/// cos(angle) + i sin(angle), with one reduction of the angle.
OPDOCK_ANYWHERE Z direction(double angle) {
  double sine = 0;
  double cosine = 0;
  ::sincos(angle, &sine, &cosine);
  return {cosine, sine};
}

OPDOCK_ANYWHERE Z sqrt(Z z) {
  const double larger = larger_part(z);
  if (std::isinf(z.imag())) return {larger, z.imag()};
  if (z == 0) return {0, z.imag()};
  const double scale = by_size(larger, 0x1p54, 1, 0.5);
  const Z scaled = z * (scale * scale);
  const double root = std::sqrt((std::abs(scaled.real()) + std::hypot(scaled.real(), scaled.imag())) / 2) / scale;
  const double other = std::abs(z.imag()) / (2 * root);
  return z.real() < 0 ? Z(other, std::copysign(root, z.imag())) : Z(root, std::copysign(other, z.imag()));
}

OPDOCK_ANYWHERE Z exp(Z z) {
  const bool large = z.real() > kExpLimit && z.imag() != 0;
  const double size = std::exp(large ? z.real() / 2 : z.real());
  if (z.imag() == 0) return {size, z.imag()};
  if (is_infinite_without_angle(z)) return {size, size * 0};
  return direction(z.imag()) * size * (large ? size : 1);
}

/// log(|z|)
OPDOCK_ANYWHERE double log_of_size(Z z) {
  const double larger = larger_part(z);
  if (std::isinf(larger)) return larger;
  if (std::isnan(z.real() + z.imag())) return z.real() + z.imag();
  const double smaller = std::fmin(std::abs(z.real()), std::abs(z.imag()));
  if (larger > 0.5 && larger < 2) return std::log1p(std::fma(smaller, smaller, std::fma(larger, larger, -1.0))) / 2;
  const double doublings = by_size(larger, -600, 0, 600);
  const Z scaled = Z(larger, smaller) * by_size(larger, 0x1p600, 1, 0x1p-600);
  const double norm = std::fma(scaled.real(), scaled.real(), scaled.imag() * scaled.imag());
  return std::fma(doublings, std::numbers::ln2, std::log(norm) / 2);
}

OPDOCK_ANYWHERE Z log(Z z) { return {log_of_size(z), std::atan2(z.imag(), z.real())}; }
OPDOCK_ANYWHERE Z log10(Z z) { return log(z) * std::numbers::log10e; }

/// The parts of `factors` times sinh(x) and cosh(x). A zero wins over an infinity or NaN.
OPDOCK_ANYWHERE Z hyperbolic(double x, Z factors) {
  const bool large = std::abs(x) > kExpLimit;
  const double root = large ? std::exp(std::abs(x) / 2) : 1;
  const double odd = large ? std::copysign(root / 2, x) : std::sinh(x);
  const double even = large ? root / 2 : std::cosh(x);
  const auto product = [=](double factor, double value) {
    if (factor == 0) return factor * std::copysign(1.0, value);
    return value == 0 && std::isnan(factor) ? value : factor * value * root;
  };
  return {product(factors.real(), odd), product(factors.imag(), even)};
}

OPDOCK_ANYWHERE Z sinh(Z z) {
  if (is_infinite_without_angle(z)) return {z.real(), z.imag() * 0};
  return hyperbolic(z.real(), direction(z.imag()));
}
OPDOCK_ANYWHERE Z cosh(Z z) {
  if (is_infinite_without_angle(z)) return {std::abs(z.real()), z.imag() * 0};
  const Z turn = direction(z.imag());
  const Z swapped = hyperbolic(z.real(), {turn.imag(), turn.real()});
  return {swapped.imag(), swapped.real()};
}
OPDOCK_ANYWHERE Z sin(Z z) { return over_i(sinh(times_i(z))); }
OPDOCK_ANYWHERE Z cos(Z z) { return cosh(times_i(z)); }

OPDOCK_ANYWHERE Z tanh(Z z) {
  const double x = z.real();
  if (z.imag() == 0) return {std::tanh(x), z.imag()};
  if (is_infinite_without_angle(z)) return {std::copysign(1.0, x), std::copysign(0.0, z.imag())};
  if (x == 0 && !std::isfinite(z.imag())) return {x, z.imag() * 0};
  const Z turn = direction(z.imag());
  const double cross = turn.real() * turn.imag();
  if (std::abs(x) > 20) return {std::copysign(1.0, x) + 0 * cross, 4 * cross * std::exp(-2 * std::abs(x))};
  // The cosh comes from the sinh, so that the error of that cancels in the quotient.
  const double odd = std::sinh(x);
  const double even = std::sqrt(std::fma(odd, odd, 1.0));
  return Z(odd * even, cross) / std::fma(odd, odd, turn.real() * turn.real());
}
OPDOCK_ANYWHERE Z tan(Z z) { return over_i(tanh(times_i(z))); }

/// By Kahan's products of square roots, which do not cancel. The two differ in their real part and in a sign.
template <bool Cosine>
OPDOCK_ANYWHERE Z arc(Z z) {
  const double x = z.real();
  const double y = z.imag();
  Z angle_of = Cosine ? Z(x, std::abs(y)) : Z(std::abs(y), x);
  double height = 0;
  const bool huge = larger_part(z) > kHuge;
  if (huge) {
    height = std::copysign(log_of_size(z) + std::numbers::ln2, y);
  } else {
    const Z below = sqrt({1 - x, -y});
    const Z above = sqrt({1 + x, y});
    angle_of = Cosine ? Z(above.real(), below.real())
                      : Z(std::fma(below.real(), above.real(), -below.imag() * above.imag()), x);
    height = std::asinh(std::fma(below.real(), above.imag(), -below.imag() * above.real()));
  }
  const double angle = std::atan2(angle_of.imag(), angle_of.real());
  return {Cosine && !huge ? 2 * angle : angle, Cosine ? -height : height};
}

OPDOCK_ANYWHERE Z asin(Z z) { return z.real() == 0 && std::isnan(z.imag()) ? z : arc<false>(z); }
OPDOCK_ANYWHERE Z acos(Z z) {
  return z.real() == 0 && std::isnan(z.imag()) ? Z(std::numbers::pi / 2, z.imag()) : arc<true>(z);
}
OPDOCK_ANYWHERE Z asinh(Z z) { return times_i(asin(over_i(z))); }
OPDOCK_ANYWHERE Z acosh(Z z) {
  const Z angle = arc<true>(z);
  return {std::abs(angle.imag()), std::copysign(angle.real(), z.imag())};
}

OPDOCK_ANYWHERE Z atanh(Z z) {
  const double a = std::abs(z.real());
  const double y = z.imag();
  if (a == 0 && std::isnan(y)) return z;
  if (larger_part(z) > kHuge) {
    const double size = std::hypot(a / 2, y / 2);
    return {std::copysign(std::isinf(size) ? 0 : a / size / size / 4, z.real()),
            std::isnan(y) ? y : std::copysign(std::numbers::pi / 2, y)};
  }
  const bool at_pole = a == 1 && std::abs(y) < 1 / kHuge;
  const double real =
      at_pole ? (std::numbers::ln2 - std::log(std::abs(y))) / 2 : std::log1p(4 * a / std::fma(1 - a, 1 - a, y * y)) / 4;
  return {std::copysign(real, z.real()), std::atan2(2 * y, std::fma(-y, y, std::fma(-a, a, 1.0))) / 2};
}
OPDOCK_ANYWHERE Z atan(Z z) { return over_i(atanh(times_i(z))); }

}  // namespace opdock::gpu::complex_math
