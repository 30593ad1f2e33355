// The error function of a Vec, its complement and its inverse.
#pragma once

#include <opdock/formula/vec_exp.hpp>
#include <opdock/formula/vec_log.hpp>

namespace opdock::formula::inline OPDOCK_ISA {

/// -expm1(log(erfc)): that logarithm is smooth enough for one polynomial to cover the whole range.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> erf(Vec<T, N> x) {
  const Vec<T, N> minus_a = -at_most(abs(x), by_precision<T>(4, 6));
  return copysign(math::moderate_expm1(fma(minus_a, math::polynomial<coefficients::kErf<T>>(-minus_a), minus_a)), x);
}

/// exp(-a^2) times a slowly varying factor. The square is never rounded on its own, as exp would magnify that error.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> erfc(Vec<T, N> x) {
  const Vec<T, N> a = at_most(abs(x), by_precision<T>(10.2, 27.4));
  const Vec<T, N> n = math::doublings(-a * a);
  const Vec<T, N> gaussian = math::exp_near_zero(fma(n, -math::kLn2Tail<T>, exact_fma(-a, a, n * -math::kLn2Head<T>)));
  const Vec<T, N> u = a / (a + 3);
  const Vec<T, N> excess = u * math::polynomial<coefficients::kErfc<T>>(u - 0.5);
  const Vec<T, N> upper_tail = math::scale(fma(excess, gaussian, gaussian) / fma(a, 2, 1), n);
  return where(x < 0, 2 - upper_tail, upper_tail);
}

/// erfc(-x / sqrt(2)) / 2, to within three eps absolute: much quicker than erfc, which is accurate relative to its
/// tail.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> normal_cdf(Vec<T, N> x) {
  const Vec<T, N> a = abs(x);
  const Vec<T, N> logarithm = math::polynomial<coefficients::kNormalTail<T>>(a);
  const Vec<T, N> n = rint(logarithm);
  const Vec<T, N> tail = math::scale_moderately(math::polynomial<coefficients::kCoarseExp2<T>>(logarithm - n), n);
  const Vec<T, N> lower = where(a > by_precision<T>(5.75, 8.5), 0, tail);
  return where(x < 0, lower, 1 - lower);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> erfinv(Vec<T, N> x) {
  const Vec<T, N> w = -log(exact_fma(-x, x, 1));
  Vec<T, N> ratio = math::polynomial<coefficients::kErfinv<T>>(w - 2);
  if (const Mask<T, N> far = w > 5; any_lane(far)) {
    const Vec<T, N> far_ratio = math::polynomial<coefficients::kErfinvTail<T>>(sqrt(w) - by_precision<T>(3, 4));
    ratio = where(far, where(w == kInfinity<T>, w, far_ratio), ratio);
  }
  return x * ratio;
}

}  // namespace opdock::formula::inline OPDOCK_ISA
