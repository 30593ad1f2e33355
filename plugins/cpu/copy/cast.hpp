// Conversions between the lanes of Highway vectors. Each keeps the number of lanes, and so changes the vector's size.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class To, class Raw>
using Recast = hn::Vec<hn::Rebind<To, hn::DFromV<Raw>>>;

/// Integers wrap.
template <std::integral To, class Raw>
  requires std::integral<hn::TFromV<Raw>>
OPDOCK_LANEWISE Recast<To, Raw> cast_lanes(Raw values) {
  using From = hn::TFromV<Raw>;
  using Tag = hn::Rebind<To, hn::DFromV<Raw>>;
  if constexpr (sizeof(To) == sizeof(From)) {
    return hn::BitCast(Tag(), values);
  } else if constexpr (sizeof(To) < sizeof(From)) {
    const auto bits = cast_lanes<hwy::MakeUnsigned<From>>(values);
    return hn::BitCast(Tag(), hn::TruncateTo(hn::RebindToUnsigned<Tag>(), bits));
  } else {
    using Wide = std::conditional_t<std::is_signed_v<From>, hn::RebindToSigned<Tag>, hn::RebindToUnsigned<Tag>>;
    return hn::BitCast(Tag(), hn::PromoteTo(Wide(), values));
  }
}

/// Without AVX-512, x86 cannot convert vectors of int64, and the full emulation is slow. The bits of this double, plus
/// an integer below 2^51 in size, are those of their sum.
inline constexpr double kIntegerCarrier = 0x1.8p52;

template <class Raw>
OPDOCK_LANEWISE bool fits_carrier(Raw integers) {
  if constexpr (!HWY_ARCH_X86 || HWY_TARGET <= HWY_AVX3) return false;
  const hn::RebindToUnsigned<hn::DFromV<Raw>> tag;
  const auto raised = hn::Add(hn::BitCast(tag, integers), hn::Set(tag, std::uint64_t{1} << 51));
  return hn::AllTrue(tag, hn::Eq(hn::ShiftRight<52>(raised), hn::Zero(tag)));
}

template <class Raw>
OPDOCK_LANEWISE Recast<double, Raw> carried_to_doubles(Raw integers) {
  const hn::Rebind<double, hn::DFromV<Raw>> tag;
  const auto carrier = hn::Set(tag, kIntegerCarrier);
  return hn::Sub(hn::BitCast(tag, hn::Add(integers, hn::BitCast(hn::DFromV<Raw>(), carrier))), carrier);
}

/// Rounds to nearest.
template <std::floating_point To, class Raw>
OPDOCK_LANEWISE Recast<To, Raw> cast_lanes(Raw values) {
  using From = hn::TFromV<Raw>;
  const hn::Rebind<To, hn::DFromV<Raw>> tag;
  if constexpr (std::is_same_v<From, std::int64_t> && std::is_same_v<To, float>) {
    if (fits_carrier(values)) [[likely]]
      return hn::DemoteTo(tag, carried_to_doubles(values));
  }
  if constexpr (std::is_same_v<From, To>) {
    return values;
  } else if constexpr (sizeof(From) < 4) {
    return cast_lanes<To>(cast_lanes<std::int32_t>(values));
  } else if constexpr (sizeof(From) == sizeof(To)) {
    return hn::ConvertTo(tag, values);
  } else if constexpr (sizeof(From) < sizeof(To)) {
    return hn::PromoteTo(tag, values);
  } else {
    return hn::DemoteTo(tag, values);
  }
}

/// Whether a float passes through int64, rather than int32, on its way to `To`. That decides what comes of one that is
/// out of range, and follows PyTorch on x86.
template <class From, class To>
inline constexpr bool kTruncatesThroughInt64 =
    sizeof(To) == 8 || std::is_same_v<To, std::uint32_t> || (std::is_same_v<To, std::uint8_t> && sizeof(From) == 8);

/// Drops the fraction. NaN, and whatever the int32 or int64 on the way cannot hold, become its lowest value.
template <std::integral To, class Raw>
  requires std::floating_point<hn::TFromV<Raw>>
OPDOCK_LANEWISE Recast<To, Raw> cast_lanes(Raw values) {
  using From = hn::TFromV<Raw>;
  using Whole = std::conditional_t<kTruncatesThroughInt64<From, To>, std::int64_t, std::int32_t>;
  const hn::DFromV<Raw> tag;
  const hn::Rebind<Whole, decltype(tag)> whole;
  const Raw lowest = hn::Set(tag, static_cast<From>(std::numeric_limits<Whole>::min()));
  if constexpr (sizeof(From) < sizeof(Whole)) {
    return cast_lanes<To>(cast_lanes<double>(values));
  } else if constexpr (std::is_same_v<To, std::uint64_t>) {
    const auto high = hn::Ge(values, hn::Neg(lowest));
    const auto low_bits = cast_lanes<Whole>(hn::IfThenElse(high, hn::Add(values, lowest), values));
    return cast_lanes<To>(hn::Xor(low_bits, hn::IfThenElseZero(hn::RebindMask(whole, high), hn::SignBit(whole))));
  } else {
    const Raw in_range = hn::IfThenElse(hn::Lt(hn::Abs(values), hn::Neg(lowest)), values, lowest);
    if constexpr (sizeof(From) == sizeof(Whole)) {
      return cast_lanes<To>(hn::ConvertInRangeTo(whole, in_range));
    } else {
      return cast_lanes<To>(hn::DemoteInRangeTo(whole, in_range));
    }
  }
}

/// Clears the low `Count` bits, and sets the next one if any of them was set. A later rounding to at least two bits
/// fewer then gives what it would have given on the original.
template <int Count, class Raw>
OPDOCK_LANEWISE Raw round_to_odd(Raw values) {
  const hn::RebindToUnsigned<hn::DFromV<Raw>> tag;
  const auto low = hn::Set(tag, (std::uint64_t{1} << Count) - 1);
  const auto bits = hn::BitCast(tag, values);
  return hn::BitCast(hn::DFromV<Raw>(), hn::AndNot(low, hn::Or(bits, hn::Add(hn::And(bits, low), low))));
}

/// Floats that round to the same halves as `values` would.
template <class Raw>
OPDOCK_LANEWISE Recast<float, Raw> floats_for_halves(Raw values) {
  using From = hn::TFromV<Raw>;
  if constexpr (sizeof(From) < 4 || std::is_same_v<From, float>) {
    return cast_lanes<float>(values);
  } else if constexpr (std::is_same_v<From, double>) {
    return cast_lanes<float>(round_to_odd<40>(values));  // few enough bits to be exact among subnormal floats too
  } else if constexpr (sizeof(From) == 4) {
    return floats_for_halves(cast_lanes<double>(values));
  } else {
    if constexpr (std::is_signed_v<From>) {
      if (fits_carrier(values)) [[likely]]
        return floats_for_halves(carried_to_doubles(values));
    }
    const hn::RebindToUnsigned<hn::DFromV<Raw>> tag;
    constexpr std::uint64_t kExact = std::uint64_t{1} << 52;
    const auto offset = hn::Add(hn::BitCast(tag, values), hn::Set(tag, std::is_signed_v<From> ? kExact : 0));
    const auto exact = hn::RebindMask(hn::DFromV<Raw>(), hn::Lt(offset, hn::Set(tag, 2 * kExact)));
    return floats_for_halves(cast_lanes<double>(hn::IfThenElse(exact, values, round_to_odd<11>(values))));
  }
}

/// The lane type that holds the bits of a real element.
template <class T>
using Stored = hn::TFromD<packing::Tag<T>>;

/// The numbers that stored elements of type T stand for.
template <class T, class Raw>
OPDOCK_LANEWISE auto decode(Raw stored) {
  if constexpr (is_half(dtype_of<T>) || std::is_same_v<T, bool>) {
    const auto values = packing::unpack<T>(hn::ResizeBitCast(packing::Tag<T>(), stored)).raw;
    return hn::ResizeBitCast(hn::Rebind<hn::TFromV<decltype(values)>, hn::DFromV<Raw>>(), values);
  } else {
    return stored;
  }
}

/// Numbers as stored elements of type T.
template <class T, class Raw>
OPDOCK_LANEWISE Recast<Stored<T>, Raw> encode(Raw values) {
  const hn::DFromV<Raw> tag;
  if constexpr (is_half(dtype_of<T>)) {
    const Vec<float> floats = hn::ResizeBitCast(TagOf<float>(), floats_for_halves(values));
    return hn::ResizeBitCast(hn::Rebind<Stored<T>, decltype(tag)>(), packing::pack<T>(floats));
  } else if constexpr (std::is_same_v<T, bool>) {
    const hn::RebindToUnsigned<decltype(tag)> bits;
    const auto zero = hn::RebindMask(bits, hn::Eq(values, hn::Zero(tag)));
    return cast_lanes<std::uint8_t>(hn::IfThenZeroElse(zero, hn::Set(bits, 1)));
  } else {
    return cast_lanes<T>(values);
  }
}

/// Loads a register of `Lane`, or only `count` lanes of one, from elements that are no wider.
template <class Lane, class T, class... Count>
OPDOCK_LANEWISE Vec<Lane> load_as(const T* from, Count... count) {
  if constexpr (std::is_same_v<Lane, Computed<T>>) {
    return load(from, count...);
  } else {
    return cast_lanes<Lane>(decode<T>(packing::read<hn::Rebind<Stored<T>, TagOf<Lane>>>(from, count...)));
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
