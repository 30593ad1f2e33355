// Loads and stores of a Vec. Half types widen to float, and are rounded once, to nearest even, on the way back.
#pragma once

#include <opdock/formula/vec_type.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA {

/// The register that elements stored as T load into.
template <class T>
using VecFor = Vec<Computed<T>>;

namespace packing {

/// The Highway tag of as many stored T as a Vec<Lane> has lanes.
template <class T, class Lane = Computed<T>>
using Tag =
    hn::Rebind<std::conditional_t<is_half(dtype_of<T>), std::uint16_t, hn::TFromD<TagOf<Computed<T>>>>, TagOf<Lane>>;

template <class T>
OPDOCK_LANEWISE VecFor<T> unpack(hn::Vec<Tag<T>> stored) {
  if constexpr (std::is_same_v<T, Float16>) {
    const Vec<float> wide = hn::PromoteTo(TagOf<float>(), hn::BitCast(hn::Rebind<hwy::float16_t, Tag<T>>(), stored));
    if constexpr (HWY_TARGET != HWY_SSE2) return wide;
    // Highway's emulation takes the exponent of infinities and NaN for an ordinary one.
    return where(abs(wide) < 0x1p16, wide, wide | std::numeric_limits<float>::infinity());
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return hn::BitCast(TagOf<float>(), hn::ShiftLeft<16>(hn::PromoteTo(TagOf<std::uint32_t>(), stored)));
  } else if constexpr (std::is_same_v<T, bool>) {
    return hn::Min(stored, hn::Set(Tag<T>(), 1));  // other libraries' memory may hold any byte for true
  } else {
    return stored;
  }
}

/// Leaves the nearest bfloat16 in the high half of each lane.
OPDOCK_LANEWISE Vec<std::uint16_t>::Raw round_into_high_halves(Vec<float> values) {
  using Bits = Vec<std::uint32_t>;
  const Bits bits = hn::BitCast(Bits::Tag(), values.raw);
  const Mask<std::uint32_t> odd{hn::TestBit(bits.raw, Bits(0x10000).raw)};
  const Mask<std::uint32_t> number{hn::RebindMask(Bits::Tag(), (values == values).raw)};
  const Bits rounded = where(number, bits + where(odd, Bits(0x8000), Bits(0x7FFF)), Bits(0x7FC00000));
  return hn::BitCast(TagOf<std::uint16_t>(), rounded.raw);
}

template <class T>
OPDOCK_LANEWISE auto pack(VecFor<T> values) {
  if constexpr (std::is_same_v<T, Float16>) {
    return hn::BitCast(Tag<T>(), hn::DemoteTo(hn::Rebind<hwy::float16_t, Tag<T>>(), values.raw));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const auto halves = round_into_high_halves(values);
    return hn::LowerHalf(Tag<T>(), hn::ConcatOdd(TagOf<std::uint16_t>(), halves, halves));
  } else {
    return values.raw;
  }
}

/// Each byte's bits, spread out as eight bools.
inline constexpr auto kBoolsOfBits = [] {
  std::array<std::uint64_t, 256> table{};
  for (std::size_t bits = 1; bits < table.size(); ++bits) table[bits] = table[bits / 2] << 8 | bits % 2;
  return table;
}();

template <class T, class Lane>
OPDOCK_LANEWISE auto pack(Mask<Lane> mask) {
  const Tag<bool, Lane> bytes;
  if constexpr (sizeof(Lane) == 1) {
    return hn::IfThenElseZero(hn::RebindMask(bytes, mask.raw), hn::Set(bytes, 1));
  } else if constexpr (HWY_ARCH_X86 && !OPDOCK_HAS_AVX512 && sizeof(Lane) >= 4) {  // where narrowing is many shuffles
    const std::uint64_t* const bools = &kBoolsOfBits[hn::BitsFromMask(TagOf<Lane>(), mask.raw)];
    return hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(bools));
  } else {
    const hn::RebindToUnsigned<TagOf<Lane>> wide;
    return hn::IfThenElseZero(hn::DemoteMaskTo(bytes, wide, hn::RebindMask(wide, mask.raw)), hn::Set(bytes, 1));
  }
}

template <class Lane>
OPDOCK_LANEWISE Mask<Lane> unpack_mask(hn::Vec<Tag<bool, Lane>> stored) {
  const hn::RebindToUnsigned<TagOf<Lane>> wide;
  if constexpr (sizeof(Lane) == 1) {
    return {hn::RebindMask(TagOf<Lane>(), hn::Ne(stored, hn::Zero(wide)))};
  } else {
    return {hn::RebindMask(TagOf<Lane>(), hn::Ne(hn::PromoteTo(wide, stored), hn::Zero(wide)))};
  }
}

template <class D>
OPDOCK_LANEWISE hn::Vec<D> read(const void* from) {
  return hn::LoadU(D(), static_cast<const hn::TFromD<D>*>(from));
}

/// `streaming` is as in `stream`.
template <class Raw>
OPDOCK_LANEWISE void write_whole(void* to, Raw stored, bool streaming) {
  constexpr hn::DFromV<Raw> kTag;
  if constexpr (kTag.MaxBytes() >= 16) {
    if (HWY_UNLIKELY(streaming)) return hn::Stream(stored, kTag, static_cast<hn::TFromV<Raw>*>(to));
  }
  hn::StoreU(stored, kTag, static_cast<hn::TFromV<Raw>*>(to));
}

// These two are long where there are no masked moves, so inlining them is left to the compiler.
template <class D>
inline hn::Vec<D> read(const void* from, std::int64_t count) {
  return hn::LoadN(D(), static_cast<const hn::TFromD<D>*>(from), static_cast<std::size_t>(count));
}
template <class Raw>
inline void write(void* to, Raw stored, std::int64_t count) {
  hn::StoreN(stored, hn::DFromV<Raw>(), static_cast<hn::TFromV<Raw>*>(to), static_cast<std::size_t>(count));
}

}  // namespace packing

/// True in the first `count` lanes.
template <class T>
OPDOCK_LANEWISE Mask<T> first_lanes(std::int64_t count) {
  return {hn::FirstN(TagOf<T>(), static_cast<std::size_t>(count))};
}

template <class T>
OPDOCK_LANEWISE VecFor<T> load(const T* from) {
  return packing::unpack<T>(packing::read<packing::Tag<T>>(from));
}

/// Reads only `count` <= kLanes elements. The other lanes are zero, or `fill`.
template <class T>
OPDOCK_LANEWISE VecFor<T> load(const T* from, std::int64_t count) {
  return packing::unpack<T>(packing::read<packing::Tag<T>>(from, count));
}
template <class T>
OPDOCK_LANEWISE VecFor<T> load(const T* from, std::int64_t count, VecFor<T> fill) {
  return where(first_lanes<Computed<T>>(count), load(from, count), fill);
}

/// Reads one bool for each lane of a Vec<Lane>, or only `count` of them.
template <class Lane, class... Count>
OPDOCK_LANEWISE Mask<Lane> load_mask(const bool* from, Count... count) {
  return packing::unpack_mask<Lane>(packing::read<packing::Tag<bool, Lane>>(from, count...));
}

/// `values` is a VecFor<T>, or any Mask where T is bool.
template <class T, class Values>
OPDOCK_LANEWISE void store(T* to, Values values) {
  packing::write_whole(to, packing::pack<T>(values), false);
}

/// Writes only `count` <= kLanes elements.
template <class T, class Values>
OPDOCK_LANEWISE void store(T* to, Values values, std::int64_t count) {
  packing::write(to, packing::pack<T>(values), count);
}

/// Stores past the cache. `to` must be aligned to the bytes written, and the caller issues the fence.
template <class T, class Values>
OPDOCK_LANEWISE void stream(T* to, Values values) {
  packing::write_whole(to, packing::pack<T>(values), true);
}

}  // namespace opdock::formula::inline OPDOCK_ISA
