// Conversions between elements in device code, with the results of `copy_` on the CPU.
#pragma once

#include <cstdint>
#include <limits>
#include <opdock/gpu/stored.hpp>
#include <opdock/gpu/target.hpp>
#include <type_traits>

namespace opdock::gpu {

template <class T>
OPDOCK_GPU Wide<T> widen(T element) {
  if constexpr (std::is_same_v<T, Float16>) {
    return target::from_float16(element.bits);
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return bit_cast<float>(std::uint32_t{element.bits} << 16);
  } else if constexpr (std::is_same_v<T, Bool>) {
    return element.byte != 0;
  } else {
    return element;
  }
}

namespace detail {

OPDOCK_GPU std::uint16_t to_bfloat16(float value) {
#ifdef OPDOCK_GPU_ROUNDS_TO_BFLOAT16
  return target::to_bfloat16(value);
#else
  const auto bits = bit_cast<std::uint32_t>(value);
  return static_cast<std::uint16_t>(value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
}

/// Clears the low `Count` bits, and sets the next one if any of them was set. A later rounding to at least two bits
/// fewer then gives what it would have given on the original.
template <int Count, class T>
OPDOCK_GPU T round_to_odd(T value) {
  constexpr std::uint64_t kLow = (std::uint64_t{1} << Count) - 1;
  const auto bits = bit_cast<std::uint64_t>(value);
  return bit_cast<T>((bits | ((bits & kLow) + kLow)) & ~kLow);
}

/// A float that rounds to the same half as `value` would.
template <class T>
OPDOCK_GPU float float_for_half(T value) {
  if constexpr (sizeof(T) < 4 || std::is_same_v<T, float>) {
    return static_cast<float>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return static_cast<float>(round_to_odd<40>(value));
  } else if constexpr (sizeof(T) == 4) {
    return float_for_half(static_cast<double>(value));
  } else {
    constexpr std::uint64_t kExact = std::uint64_t{1} << 52;
    const bool exact = static_cast<std::uint64_t>(value) + (std::is_signed_v<T> ? kExact : 0) < 2 * kExact;
    return float_for_half(static_cast<double>(exact ? value : round_to_odd<11>(value)));
  }
}

/// Drops the fraction. NaN, and whatever the int32 or int64 on the way cannot hold, become its lowest value.
template <class To, class From>
OPDOCK_GPU To truncate(From value) {
  constexpr bool kThroughInt64 =
      sizeof(To) == 8 || std::is_same_v<To, std::uint32_t> || (std::is_same_v<To, std::uint8_t> && sizeof(From) == 8);
  using Whole = std::conditional_t<kThroughInt64, std::int64_t, std::int32_t>;
  constexpr auto kLowest = static_cast<From>(std::numeric_limits<Whole>::min());
  if constexpr (std::is_same_v<To, std::uint64_t>) {
    if (value >= -kLowest) return truncate<Whole>(value + kLowest) ^ (To{1} << 63);
  }
  return static_cast<To>(static_cast<Whole>(value > kLowest && value < -kLowest ? value : kLowest));
}

}  // namespace detail

/// Between any two stored or wide types, with one rounding.
template <class To, class From>
OPDOCK_GPU To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (!std::is_same_v<From, Wide<From>>) {
    return convert<To>(widen(value));
  } else if constexpr (std::is_same_v<To, Bool> || std::is_same_v<To, bool>) {
    return To{value != From{0}};
  } else if constexpr (kIsComplex<To> && kIsComplex<From>) {
    return To(value);
  } else if constexpr (kIsComplex<To>) {
    return To(convert<typename To::value_type>(value));
  } else if constexpr (kIsComplex<From>) {
    return convert<To>(value.real());
  } else if constexpr (std::is_same_v<To, Float16>) {
    return {target::to_float16(detail::float_for_half(value))};
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return {detail::to_bfloat16(detail::float_for_half(value))};
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return detail::truncate<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace opdock::gpu
