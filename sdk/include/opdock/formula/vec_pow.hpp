// Floating powers of a Vec.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <opdock/formula/vec_exp.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA {
namespace math {

/// A number with more digits than a T has: head + tail.
template <class T, int N>
struct Extended {
  Vec<T, N> head;
  Vec<T, N> tail;
};

/// log(x) / 2 = exponent log(2) / 2 + atanh(s), with the roundings of s, s^3 / 3 and the sums gathered in the tail.
template <class T, int N>
OPDOCK_LANEWISE Extended<T, N> half_log(Vec<T, N> x) {
  using V = Vec<T, N>;
  constexpr T kThird = T{1} / 3;
  constexpr T kThirdTail = by_precision<T>(-0x1.555556p-27F, 0x1.5555555555555p-56);
  const auto [mantissa, exponent] = normalise(x);
  const V f = mantissa - 1;
  const V inverse = 1 / (mantissa + 1);
  const V s = f * inverse;
  const V s_tail = exact_fma(-s, f, fma(s, -2, f)) * inverse;
  const V z = s * s;
  const V cube = z * s;
  const V cube_tail = fma(exact_fma(s, s, -z), s, exact_fma(z, s, -cube));
  const V series = exact_fma(cube, kThird, s);
  const V head = fma(exponent, kLn2Head<T> / 2, series);

  V tail = exact_fma(cube, kThird, s - series) + (fma(exponent, kLn2Head<T> / 2, -head) + series);
  tail = fma(cube_tail, kThird, fma(fma(z, z, z), s_tail, tail + s_tail));
  tail = fma(exponent, kLn2Tail<T> / 2, tail);
  return {head, fma(cube, fma(z, polynomial<coefficients::kPreciseLog<T>>(z), kThirdTail), tail)};
}

/// exp(factor * logarithm). The sum near 1 is compensated, so that a power that T can hold comes out exactly.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> exp_of_product(Vec<T, N> factor, Extended<T, N> logarithm) {
  using V = Vec<T, N>;
  const V n = doublings(factor * (logarithm.head + logarithm.tail));
  const V coarse = exact_fma(factor, logarithm.head, n * -kLn2Head<T>);
  const V fine = fma(factor, logarithm.tail, n * -kLn2Tail<T>);
  const V r = coarse + fine;
  const V sum = 1 + r;
  const V lost = ((1 - sum) + coarse) + fine;
  return scale(sum + fma(r * r, polynomial<coefficients::kExp<T>>(r), lost), n);
}

template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> general_power(Vec<T, N> x, Vec<T, N> y) {
  const Extended<T, N> logarithm = half_log(abs(x));
  Vec<T, N> power = exp_of_product(y + y, logarithm);
  const Vec<T, N> estimate = (y + y) * logarithm.head;
  const Mask<T, N> in_range = abs(estimate) < kExpLimit<T>;
  if (all_lanes(in_range & (x > 0))) return power;

  power = where(in_range, power, at_least(estimate * kInfinity<T>, 0));
  power = where((y == 0) | (x == 1) | ((x == -1) & ~isnan(y)), 1, power);
  const Mask<T, N> whole = rint(y) == y;
  const Mask<T, N> odd = whole & (rint(y * 0.5) != y * 0.5);
  return where(~whole & (x < 0) & (x > -kInfinity<T>), kNan<T>, where(odd, copysign(power, x), power));
}

/// Unlike sqrt, it takes -0 to 0 and -inf to inf.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> half_power(Vec<T, N> x) {
  return sqrt(where(x == -kInfinity<T>, kInfinity<T>, x + 0));
}

}  // namespace math

#if HWY_ARCH_X86 && HWY_NATIVE_FMA
/// Spares the divider: the processor's estimate has 11 bits or more, and each step triples them.
template <std::floating_point T, int N>
OPDOCK_LANEWISE Vec<T, N> reciprocal_sqrt(Vec<T, N> x) {
  using V = Vec<T, N>;
  const auto estimate = [](Vec<T> part) -> Vec<T> {
    if constexpr (std::is_same_v<T, float>) {
      return hn::ApproximateReciprocalSqrt(part.raw);
    } else {
      const auto narrow = hn::DemoteTo(hn::Rebind<float, TagOf<T>>(), part.raw);
      return hn::PromoteTo(TagOf<T>(), hn::ApproximateReciprocalSqrt(narrow));
    }
  };
  const auto excess_of = [&](V guess) __attribute__((always_inline)) { return fma(x * guess, guess, -1); };
  V root = each_register(estimate, x);
  const auto settled = abs(excess_of(root)) < 0x1p-10;  // not beyond the normal range of float
#pragma GCC unroll 2
  for (int step = 0; step < by_precision<T>(1, 2); ++step) {
    const V excess = excess_of(root);
    root = fma(root * excess, fma(excess, 0.375, -0.5), root);
  }
  if (all_lanes(settled)) [[likely]] {
    return root;
  }
  return where(settled, root, 1 / sqrt(x));
}
#endif

/// If all lanes hold one exponent that has a quicker formula, passes that function of the base to `use`.
template <std::floating_point T, int N>
OPDOCK_LANEWISE bool with_common_power(Vec<T, N> exponent, auto use) {
  using Pattern = hwy::MakeUnsigned<T>;
  const T first = first_lane(exponent);
  if (!all_lanes(exponent == first)) return false;
  switch (std::bit_cast<Pattern>(first)) {
    case std::bit_cast<Pattern>(T{0}): use([]<class V>(V) { return V(1); }); return true;
    case std::bit_cast<Pattern>(T{0.5}): use([](auto x) { return math::half_power(x); }); return true;
    case std::bit_cast<Pattern>(T{1}): use([](auto x) { return x; }); return true;
    case std::bit_cast<Pattern>(T{2}): use([](auto x) { return x * x; }); return true;
    case std::bit_cast<Pattern>(T{3}): use([](auto x) { return x * x * x; }); return true;
    case std::bit_cast<Pattern>(T{-0.5}): use([](auto x) { return 1 / math::half_power(x); }); return true;
    case std::bit_cast<Pattern>(T{-1}): use([](auto x) { return 1 / x; }); return true;
    case std::bit_cast<Pattern>(T{-2}): use([](auto x) { return (1 / x) * (1 / x); }); return true;
    default: return false;
  }
}

namespace math {

/// Gives the lanes with a common exponent the bits that they would get in a register full of it.
template <class T>
[[gnu::noinline]] Vec<T> mend_common_powers(Vec<T> power, Vec<T> x, Vec<T> y) {
#pragma GCC unroll 8
  for (const T exponent : std::array<T, 8>{0, 0.5, 1, 2, 3, -0.5, -1, -2}) {
    if (!any_lane(y == exponent)) continue;
    with_common_power(Vec<T>(exponent), [&](auto formula) { power = where(y == exponent, formula(x), power); });
  }
  return power;
}

}  // namespace math

template <std::floating_point T, int N>
OPDOCK_LANEWISE Vec<T, N> pow(Vec<T, N> x, Vec<T, N> y) {
  const auto low_bits = math::to_bits(y) << (8 * sizeof(T) - math::kMantissaBits<T> + 1);  // none in a common exponent
  const bool may_be_common = any_lane(low_bits == 0);
  Vec<T, N> power;
  if (may_be_common && with_common_power(y, [&](auto formula) { power = formula(x); })) return power;
  power = math::general_power(x, y);
  return may_be_common ? each_register(math::mend_common_powers<T>, power, x, y) : power;
}

}  // namespace opdock::formula::inline OPDOCK_ISA
