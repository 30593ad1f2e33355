// Integer division and the floating remainder of a Vec. Both are exact.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <opdock/formula/lane_type.hpp>
#include <opdock/formula/vec_float.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA {
namespace math {

/// Divides int64 by `in_double` if all are under 2^51, and otherwise by `each` pair of lanes. Under that limit an
/// integer converts by an addition, and a quotient lies further from the next integer than its rounding can move it.
OPDOCK_LANEWISE Vec<std::int64_t> divide_int64(Vec<std::int64_t> dividend, Vec<std::int64_t> divisor, auto in_double,
                                               auto each) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 51;
  constexpr auto kOffset = std::bit_cast<std::int64_t>(kRounder<double>);
  if (all_lanes((to_bits((dividend + kLimit) | (divisor + kLimit)) >> 52) == 0)) [[likely]] {
    const Vec<double> result = in_double(from_bits<double>(dividend + kOffset) - kRounder<double>,
                                         from_bits<double>(divisor + kOffset) - kRounder<double>);
    return from_bits<std::int64_t>(result + kRounder<double>) - kOffset;
  }
  return lane_by_lane(each, dividend, divisor);
}

}  // namespace math

/// What `/` means for integers. The lowest integer over -1 wraps to itself.
template <std::integral T>
OPDOCK_LANEWISE Vec<T> integer_quotient(Vec<T> dividend, Vec<T> divisor) {
  if constexpr (std::is_same_v<T, std::int64_t>) {
    return math::divide_int64(
        dividend, divisor, [](auto a, auto b) { return trunc(a / b); }, [](T a, T b) { return (Lane<T>(a) / b).raw; });
  } else if constexpr (std::is_signed_v<T>) {
    const Mask<T> negates = divisor == -1;
    return where(negates, -dividend, Vec<T>(hn::Div(dividend.raw, where(negates, 1, divisor).raw)));
  } else {
    return hn::Div(dividend.raw, divisor.raw);
  }
}

// These two spare int64 a multiplication, which most instruction sets lack.

template <std::same_as<std::int64_t> T>
OPDOCK_LANEWISE Vec<T> floored_quotient(Vec<T> dividend, Vec<T> divisor) {
  return math::divide_int64(
      dividend, divisor, [](auto a, auto b) { return floor(a / b); },
      [](T a, T b) { return b == -1 ? (-Lane<T>(a)).raw : a / b - T{a % b != 0 && (a < 0) != (b < 0)}; });
}

template <std::same_as<std::int64_t> T>
OPDOCK_LANEWISE Vec<T> fmod(Vec<T> dividend, Vec<T> divisor) {
  return math::divide_int64(
      dividend, divisor, [](auto a, auto b) { return fma(-trunc(a / b), b, a); },
      [](T a, T b) { return b == -1 ? 0 : a % b; });
}

template <std::floating_point T, int N>
OPDOCK_LANEWISE Vec<T, N> fmod(Vec<T, N> dividend, Vec<T, N> divisor) {
  const Vec<T, N> a = abs(dividend);
  const Vec<T, N> b = abs(divisor);
  const Vec<T, N> quotient = floor(a / b);  // one too many where the division rounds up
  const Vec<T, N> rest = exact_fma(-quotient, b, a);
  const Vec<T, N> result = copysign(where(rest < 0, rest + b, rest), dividend);
  const Mask<T, N> settled = (quotient < math::kRounder<T>)&(b < kInfinity<T>);
  if (all_lanes(settled)) [[likely]] {
    return result;
  }
  return where(settled, result,
               lane_by_lane([](T x, T y) { return std::fmod(x, y); }, where(settled, 0, dividend), divisor));
}

}  // namespace opdock::formula::inline OPDOCK_ISA
