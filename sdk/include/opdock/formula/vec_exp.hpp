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

/// The integer n for which x - n log(2) is nearest to zero.
template <class T>
OPDOCK_LANEWISE Vec<T> doublings(Vec<T> x) {
  return fma(x, std::numbers::log2e, kRounder<T>) - kRounder<T>;
}

/// exp(r), for |r| <= log(2) / 2.
template <class T>
OPDOCK_LANEWISE Vec<T> exp_near_zero(Vec<T> r) {
  return fma(fma(polynomial<coefficients::kExp<T>>(r), r, 1), r, 1);
}

/// exp(x) as exp(r) * 2^n, for |x| <= kExpLimit.
template <class T>
struct Exponential {
  Vec<T> n;
  Vec<T> r;

  OPDOCK_LANEWISE explicit Exponential(Vec<T> x) : n(doublings(x)), r(fma(n, -kLn2Tail<T>, fma(n, -kLn2Head<T>, x))) {}

  /// exp(r) - 1
  OPDOCK_LANEWISE Vec<T> excess() const { return fma(r * r, polynomial<coefficients::kExp<T>>(r), r); }
  /// 2^-n, or else too small to matter beside 1.
  OPDOCK_LANEWISE Vec<T> inverse_scale() const { return power_of_two(-at_most(n, 60)); }
};

/// exp(x) - 1, for |x| <= 41.
template <class T>
OPDOCK_LANEWISE Vec<T> moderate_expm1(Vec<T> x) {
  const Exponential<T> parts(x);
  const Vec<T> factor = power_of_two(parts.n);
  return fma(parts.excess(), factor, factor - 1);
}

}  // namespace math

template <class T>
OPDOCK_LANEWISE Vec<T> exp(Vec<T> x) {
  const math::Exponential<T> parts(at_most(at_least(x, -math::kExpLimit<T>), math::kExpLimit<T>));
  return math::scale(math::exp_near_zero(parts.r), parts.n);
}

template <class T>
OPDOCK_LANEWISE Vec<T> exp2(Vec<T> x) {
  constexpr T kLimit = by_precision<T>(152, 1080);
  const Vec<T> bounded = at_most(at_least(x, -kLimit), kLimit);
  const Vec<T> n = rint(bounded);
  return math::scale(math::polynomial<coefficients::kExp2<T>>(bounded - n), n);
}

template <class T>
OPDOCK_LANEWISE Vec<T> expm1(Vec<T> x) {
  const math::Exponential<T> parts(at_most(at_least(x, -41), math::kExpLimit<T>));
  return copysign(math::scale(parts.excess() + (1 - parts.inverse_scale()), parts.n), x);
}

/// (e + e / (e + 1)) / 2 with e = expm1(|x|). The power of two goes in last, so that nothing overflows early.
template <class T>
OPDOCK_LANEWISE Vec<T> sinh(Vec<T> x) {
  const math::Exponential<T> parts(at_most(abs(x), math::kExpLimit<T>));
  const Vec<T> excess = parts.excess();
  const Vec<T> scaled = excess + (1 - parts.inverse_scale());
  return copysign(math::scale(fma(scaled / (1 + excess), parts.inverse_scale(), scaled), parts.n - 1), x);
}

template <class T>
OPDOCK_LANEWISE Vec<T> cosh(Vec<T> x) {
  const math::Exponential<T> parts(at_most(abs(x), math::kExpLimit<T>));
  const Vec<T> growing = math::exp_near_zero(parts.r);
  return math::scale(fma(parts.inverse_scale() / growing, parts.inverse_scale(), growing), parts.n - 1);
}

template <class T>
OPDOCK_LANEWISE Vec<T> tanh(Vec<T> x) {
  const Vec<T> grown = math::moderate_expm1(at_most(abs(x + x), 41));
  return copysign(grown / (grown + 2), x);
}

}  // namespace opdock::formula::inline OPDOCK_ISA
