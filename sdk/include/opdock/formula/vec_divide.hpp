// Integer division and the floating remainder of a Vec. Both are exact.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <opdock/formula/vec_float.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA {

/// What `/` means for integers. The lowest integer over -1 wraps to itself.
template <std::integral T>
OPDOCK_LANEWISE Vec<T> integer_quotient(Vec<T> dividend, Vec<T> divisor) {
  if constexpr (std::is_same_v<T, std::int64_t>) {
    // Under 2^53, a quotient lies further from the next integer than its rounding in double can move it.
    const Vec<double> numerator = hn::ConvertTo(TagOf<double>(), dividend.raw);
    if (all_lanes(abs(numerator) < 0x1p53)) [[likely]] {
      return hn::ConvertInRangeTo(TagOf<T>(), hn::Div(numerator.raw, hn::ConvertTo(TagOf<double>(), divisor.raw)));
    }
  }
  if constexpr (std::is_signed_v<T>) {
    const Mask<T> negates = divisor == -1;
    return where(negates, -dividend, Vec<T>(hn::Div(dividend.raw, where(negates, 1, divisor).raw)));
  } else {
    return hn::Div(dividend.raw, divisor.raw);
  }
}

template <std::floating_point T>
OPDOCK_LANEWISE Vec<T> fmod(Vec<T> dividend, Vec<T> divisor) {
  const Vec<T> a = abs(dividend);
  const Vec<T> b = abs(divisor);
  const Vec<T> quotient = floor(a / b);  // one too many where the division rounds up
  const Vec<T> rest = exact_fma(-quotient, b, a);
  const Vec<T> result = copysign(where(rest < 0, rest + b, rest), dividend);
  const Mask<T> settled = (quotient < math::kRounder<T>)&(b < kInfinity<T>);
  if (all_lanes(settled)) [[likely]] {
    return result;
  }
  return where(settled, result,
               lane_by_lane([](T x, T y) { return std::fmod(x, y); }, where(settled, 0, dividend), divisor));
}

}  // namespace opdock::formula::inline OPDOCK_ISA
