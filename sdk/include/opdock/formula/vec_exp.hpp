// Exponentials and hyperbolic functions of a Vec.
#pragma once

#include <opdock/formula/vec_float.hpp>

#include <numbers>

namespace opdock::formula::inline OPDOCK_ISA {
namespace math {

/// log(2) in two parts. The first is so short that its product with any exponent is exact.
template <class T>
inline constexpr T kLn2Head = by_precision<T>(0x1.62e4p-1F, 0x1.62e42fefa38p-1);
template <class T>
inline constexpr T kLn2Tail = by_precision<T>(0x1.7f7d1cp-20F, 0x1.ef35793c7673p-45);

/// Beyond plus or minus this, exp has overflowed or vanished.
template <class T>
inline constexpr T kExpLimit = by_precision<T>(105, 750);

/// Within plus or minus this, exp is a normal number.
template <class T>
inline constexpr T kExpNormalLimit = by_precision<T>(87, 708);

/// kRounder plus the integer n for which x - n log(2) is nearest to zero.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> rounded_doublings(Vec<T, N> x) {
  return fma(x, std::numbers::log2e, kRounder<T>);
}
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> doublings(Vec<T, N> x) {
  return rounded_doublings(x) - kRounder<T>;
}

/// x * 2^n, given kRounder + n, where x and the result are normal numbers.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> add_to_exponent(Vec<T, N> x, Vec<T, N> rounded) {
  return from_bits<T>(to_bits(x) + (to_bits(rounded) << kMantissaBits<T>));
}

/// exp(r), for |r| <= log(2) / 2.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> exp_near_zero(Vec<T, N> r) {
  return fma(fma(polynomial<coefficients::kExp<T>>(r), r, 1), r, 1);
}

/// exp(x) as exp(r) * 2^n, for |x| <= kExpLimit.
template <class T, int N>
struct Exponential {
  Vec<T, N> n;
  Vec<T, N> r;

  OPDOCK_LANEWISE explicit Exponential(Vec<T, N> x)
      : n(doublings(x)), r(fma(n, -kLn2Tail<T>, fma(n, -kLn2Head<T>, x))) {}

  /// exp(r) - 1
  OPDOCK_LANEWISE Vec<T, N> excess() const { return fma(r * r, polynomial<coefficients::kExp<T>>(r), r); }
  /// 2^-n, or else too small to matter beside 1.
  OPDOCK_LANEWISE Vec<T, N> inverse_scale() const { return power_of_two(-at_most(n, 60)); }
};

/// exp(x) - 1, for |x| <= 41.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> moderate_expm1(Vec<T, N> x) {
  const Exponential<T, N> parts(x);
  const Vec<T, N> factor = power_of_two(parts.n);
  return fma(parts.excess(), factor, factor - 1);
}

}  // namespace math

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> exp(Vec<T, N> x) {
  if (!OPDOCK_HAS_AVX512 && all_lanes(abs(x) < math::kExpNormalLimit<T>)) [[likely]] {
    const math::Exponential<T, N> parts(x);
    return math::add_to_exponent(math::exp_near_zero(parts.r), math::rounded_doublings(x));
  }
  const math::Exponential<T, N> parts(at_most(at_least(x, -math::kExpLimit<T>), math::kExpLimit<T>));
  return math::scale(math::exp_near_zero(parts.r), parts.n);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> exp2(Vec<T, N> x) {
  if (!OPDOCK_HAS_AVX512 && all_lanes(abs(x) < math::kExponentBias<T> - 2)) [[likely]] {
    const Vec<T, N> rounded = x + math::kRounder<T>;
    return math::add_to_exponent(math::polynomial<coefficients::kExp2<T>>(x - (rounded - math::kRounder<T>)), rounded);
  }
  constexpr T kLimit = by_precision<T>(152, 1080);
  const Vec<T, N> bounded = at_most(at_least(x, -kLimit), kLimit);
  const Vec<T, N> n = rint(bounded);
  return math::scale(math::polynomial<coefficients::kExp2<T>>(bounded - n), n);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> expm1(Vec<T, N> x) {
  const math::Exponential<T, N> parts(at_most(at_least(x, -41), math::kExpLimit<T>));
  return copysign(math::scale(parts.excess() + (1 - parts.inverse_scale()), parts.n), x);
}

/// (e + e / (e + 1)) / 2 with e = expm1(|x|). The power of two goes in last, so that nothing overflows early.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> sinh(Vec<T, N> x) {
  const math::Exponential<T, N> parts(at_most(abs(x), math::kExpLimit<T>));
  const Vec<T, N> excess = parts.excess();
  const Vec<T, N> scaled = excess + (1 - parts.inverse_scale());
  return copysign(math::scale(fma(scaled / (1 + excess), parts.inverse_scale(), scaled), parts.n - 1), x);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> cosh(Vec<T, N> x) {
  const math::Exponential<T, N> parts(at_most(abs(x), math::kExpLimit<T>));
  const Vec<T, N> growing = math::exp_near_zero(parts.r);
  return math::scale(fma(parts.inverse_scale() / growing, parts.inverse_scale(), growing), parts.n - 1);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> tanh(Vec<T, N> x) {
  const Vec<T, N> grown = math::moderate_expm1(at_most(abs(x + x), 41));
  return copysign(grown / (grown + 2), x);
}

}  // namespace opdock::formula::inline OPDOCK_ISA
