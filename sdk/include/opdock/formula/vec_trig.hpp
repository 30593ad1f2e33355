// Trigonometric functions of a Vec, and their inverses.
#pragma once

#include <sleef.h>

#include <numbers>
#include <opdock/formula/vec_float.hpp>

namespace opdock::formula::inline OPDOCK_ISA {
namespace math {

// SLEEF takes the huge angles, whose reduction needs hundreds of digits of pi.
#if OPDOCK_HAS_AVX512
#define OPDOCK_SLEEF_CALLS(name) OPDOCK_SLEEF_PAIR(name, f16, d8)
#elif HWY_TARGET == HWY_AVX2
#define OPDOCK_SLEEF_CALLS(name) OPDOCK_SLEEF_PAIR(name, f8, d4)
#else
#define OPDOCK_SLEEF_CALLS(name) OPDOCK_SLEEF_PAIR(name, f4, d2)
#endif
#define OPDOCK_SLEEF_PAIR(name, floats, doubles)                                                                  \
  inline Vec<float> sleef_##name(Vec<float> x) { return Vec<float>::Raw{Sleef_##name##floats##_u10(x.raw.raw)}; } \
  inline Vec<double> sleef_##name(Vec<double> x) { return Vec<double>::Raw{Sleef_##name##doubles##_u10(x.raw.raw)}; }
OPDOCK_SLEEF_CALLS(sin)
OPDOCK_SLEEF_CALLS(cos)
OPDOCK_SLEEF_CALLS(tan)
#undef OPDOCK_SLEEF_PAIR
#undef OPDOCK_SLEEF_CALLS

/// `result`, with `exact` of `x` in the lanes where that is too large for QuarterTurns.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> mend_huge_angles(Vec<T, N> result, Vec<T, N> x, Vec<T> (*exact)(Vec<T>)) {
  const Mask<T, N> huge = abs(x) > by_precision<T>(0x1p16, 0x1p40);
  if (any_lane(huge)) [[unlikely]] {
    return where(huge, each_register(exact, x), result);
  }
  return result;
}

/// An angle as a number of quarter turns, held in the low bits of `turns`, plus a rest of about pi / 4 at most.
template <class T, int N>
struct QuarterTurns {
  Bits<T, N> turns;
  Vec<T, N> rest;

  OPDOCK_LANEWISE Mask<T, N> odd() const { return mask_for<T>(has_bit(turns, 1)); }
};

/// pi / 2 as a sum of three.
template <class T>
inline constexpr auto kHalfPi =
    by_precision<T>(std::array{0x1.921fb6p0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F},
                    std::array{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110});

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> times_pi(Vec<T, N> x) {
  return exact_fma(x, 2 * kHalfPi<T>[0], x * (2 * kHalfPi<T>[1]));
}

template <class T, int N>
OPDOCK_LANEWISE QuarterTurns<T, N> quarter_turns(Vec<T, N> x) {
  const Vec<T, N> rounded = fma(x, 2 / std::numbers::pi, kRounder<T>);
  const Vec<T, N> n = rounded - kRounder<T>;
  return {to_bits(rounded), fma(n, -kHalfPi<T>[2], exact_fma(n, -kHalfPi<T>[1], exact_fma(n, -kHalfPi<T>[0], x)))};
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> sin_of(const QuarterTurns<T, N>& angle) {
  const Vec<T, N> r = angle.rest;
  const Vec<T, N> z = r * r;
  const Vec<T, N> sine = fma(r * z, polynomial<coefficients::kSin<T>>(z), r);
  const Vec<T, N> cosine = fma(z, polynomial<coefficients::kCos<T>>(z), 1);
  const Vec<T, N> half_turn = from_bits<T>(angle.turns << (8 * sizeof(T) - 2)) & -0.0;
  return where(angle.odd(), cosine, sine) ^ half_turn;
}

/// asin(|x|) up to |x| = 1/2, and beyond that acos(|x|) / 2, which is the arcsine of sqrt((1 - |x|) / 2).
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> folded_asin(Vec<T, N> x, Mask<T, N> beyond_half) {
  const Vec<T, N> z = where(beyond_half, fma(abs(x), -0.5, 0.5), x * x);
  const Vec<T, N> s = where(beyond_half, sqrt(z), abs(x));
  return fma(s * z, polynomial<coefficients::kAsin<T>>(z), s);
}

/// atan(ratio) for a ratio in [0, 1], or what that leaves of a right angle where `steep`.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> first_quadrant_angle(Vec<T, N> ratio, Mask<T, N> steep) {
  const Vec<T, N> z = ratio * ratio;
  const Vec<T, N> angle = fma(ratio * z, polynomial<coefficients::kAtan<T>>(z), ratio);
  return where(steep, std::numbers::pi / 2 - angle, angle);
}

}  // namespace math

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> sin(Vec<T, N> x) {
  return math::mend_huge_angles(math::sin_of(math::quarter_turns(abs(x))) ^ (x & -0.0), x, math::sleef_sin);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> cos(Vec<T, N> x) {
  auto angle = math::quarter_turns(x);
  angle.turns += 1;
  return math::mend_huge_angles(math::sin_of(angle), x, math::sleef_cos);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> tan(Vec<T, N> x) {
  const auto angle = math::quarter_turns(abs(x));
  const Vec<T, N> r = angle.rest;
  const Vec<T, N> z = r * r;
  // sin(r) - r cos(r) is small, so that tan(r) = r + that / cos(r) keeps the accuracy of r.
  const Vec<T, N> cosine_terms = math::polynomial<coefficients::kCos<T>>(z);
  const Vec<T, N> excess = (math::polynomial<coefficients::kSin<T>>(z) - cosine_terms) * z / fma(z, cosine_terms, 1);
  const Vec<T, N> reduced = fma(r, excess, r);
  const Vec<T, N> tangent = where(angle.odd(), -1 / reduced, reduced);
  return math::mend_huge_angles(tangent ^ (x & -0.0), x, math::sleef_tan);
}

/// The angle is reduced exactly, before it meets pi. Adding 0 makes the zeros positive.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> sinc(Vec<T, N> x) {
  const Vec<T, N> a = abs(x);
  const Vec<T, N> within_turn = fma(rint(a * 0.5), -2, a);
  const Vec<T, N> rounded = fma(within_turn, 2, math::kRounder<T>);
  const Vec<T, N> rest = math::times_pi(fma(rounded - math::kRounder<T>, -0.5, within_turn));
  return where(a == 0, 1, math::sin_of<T, N>({math::to_bits(rounded), rest}) / math::times_pi(a) + 0);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> asin(Vec<T, N> x) {
  const Mask<T, N> beyond_half = abs(x) > 0.5;
  const Vec<T, N> angle = math::folded_asin(x, beyond_half);
  return copysign(where(beyond_half, fma(angle, -2, std::numbers::pi / 2), angle), x);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> acos(Vec<T, N> x) {
  const Mask<T, N> beyond_half = abs(x) > 0.5;
  const Vec<T, N> angle = copysign(math::folded_asin(x, beyond_half), x);
  return where(beyond_half, fma(angle, 2, where(x < 0, std::numbers::pi, 0)), std::numbers::pi / 2 - angle);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> atan(Vec<T, N> x) {
  const Vec<T, N> a = abs(x);
  return copysign(math::first_quadrant_angle(where(a > 1, 1 / a, a), a > 1), x);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> atan2(Vec<T, N> y, Vec<T, N> x) {
  const Vec<T, N> rise = abs(y);
  const Vec<T, N> run = abs(x);
  const Mask<T, N> steep = rise > run;
  const Vec<T, N> diagonal = where(run == 0, 0, 1);  // stands in for 0 / 0 and inf / inf
  const Vec<T, N> ratio = where(rise == run, diagonal, where(steep, run, rise) / where(steep, rise, run));
  const Vec<T, N> angle = math::first_quadrant_angle(ratio, steep);
  return copysign(where(has_sign_bit(x), std::numbers::pi - angle, angle), y);
}

}  // namespace opdock::formula::inline OPDOCK_ISA
