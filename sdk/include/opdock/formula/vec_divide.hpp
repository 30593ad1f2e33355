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

/// What `/` means for integers. The lowest integer over -1 wraps to itself.
template <std::integral T>
OPDOCK_LANEWISE Vec<T> integer_quotient(Vec<T> dividend, Vec<T> divisor) {
  if constexpr (std::is_same_v<T, std::int64_t>) {
    // Under 2^51, an integer converts by an addition, and a quotient lies further from the next integer than its
    // rounding in double can move it.
    constexpr double kRounder = math::kRounder<double>;
    constexpr auto kOffset = std::bit_cast<T>(kRounder);
    const auto shifted = [](Vec<T> whole) { return math::from_bits<double>(whole + kOffset); };
    constexpr T kLimit = T{1} << 51;
    if (all_lanes((math::to_bits((dividend + kLimit) | (divisor + kLimit)) >> 52) == 0)) [[likely]] {
      const Vec<double> quotient = trunc((shifted(dividend) - kRounder) / (shifted(divisor) - kRounder));
      return math::from_bits<T>(quotient + kRounder) - kOffset;
    }
    return lane_by_lane([](T a, T b) { return (Lane<T>(a) / b).raw; }, dividend, divisor);
  } else if constexpr (std::is_signed_v<T>) {
    const Mask<T> negates = divisor == -1;
    return where(negates, -dividend, Vec<T>(hn::Div(dividend.raw, where(negates, 1, divisor).raw)));
  } else {
    return hn::Div(dividend.raw, divisor.raw);
  }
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
