// Division of integer lanes by one number, as a multiplication: Granlund and Montgomery's method for unsigned words.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <opdock/formula/vec_float.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA {

/// If the first lane of `divisor` is 2 or more, calls `use(multiplier, shift)` with what `floored_by_reciprocal` takes.
template <std::integral T>
void with_reciprocal(Vec<T> divisor, auto use) {
  if (first_lane(divisor) < 2) return;
  using Wide = std::conditional_t<sizeof(T) == 8, __uint128_t, std::uint64_t>;
  const auto whole = static_cast<std::uint64_t>(first_lane(divisor));
  const int bits = std::bit_width(whole - 1);
  use(Vec<T>(static_cast<T>((((Wide{1} << bits) - whole) << (8 * sizeof(T))) / whole + 1)), Vec<T>(bits - 1));
}

/// The floored quotient of a negative dividend is the complement of its complement's.
template <std::integral T>
OPDOCK_LANEWISE Vec<T> floored_by_reciprocal(Vec<T> dividend, Vec<T> multiplier, Vec<T> shift) {
  Vec<T> sign = 0;
  if constexpr (std::is_signed_v<T>) sign = hn::BroadcastSignBit(dividend.raw);
  const math::Bits<T> size = math::to_bits(dividend ^ sign);
  const math::Bits<T> high = hn::MulHigh(size.raw, math::to_bits(multiplier).raw);
  return math::from_bits<T>((high + ((size - high) >> 1)) >> static_cast<int>(first_lane(shift))) ^ sign;
}

}  // namespace opdock::formula::inline OPDOCK_ISA
