// The codec of each dtype. One source includes this.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <opdock/families/ordering.hpp>
#include <type_traits>

#include "order/keys.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class T>
struct Coding {
  using Key = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;
  using Keys = Vec<Key>;
  using Bits = std::conditional_t<std::is_unsigned_v<T>, std::uint8_t, hwy::SignedFromSize<sizeof(T)>>;
  using BitsTag = hn::Rebind<Bits, TagOf<Key>>;

  static constexpr auto kInfinity = static_cast<Key>(infinity_bits(dtype_of<T>));
  static constexpr Key kSign = std::numeric_limits<Bits>::min();

  static bool encode(const std::byte* from, Key* to, std::int64_t count, bool descending) {
    const Keys flip = descending ? -1 : 0;
    Mask<Key> lossy{hn::MaskFalse(TagOf<Key>())};
    for_each_vector<Key>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      const Keys bits = widen(packing::read<BitsTag>(from + index * sizeof(T), left...));
      if constexpr (kInfinity == 0) {
        store(to + index, (std::is_same_v<T, bool> ? at_most(bits, 1) : bits) ^ flip);
      } else {
        const Keys magnitude = bits & ~kSign;
        const Mask<Key> nan = magnitude > kInfinity;
        const Keys negative = minus_ones((bits < 0) & ~nan) ^ flip;
        lossy = lossy | nan | (bits == kSign);
        store(to + index, (where(nan, Keys(kInfinity + 1), magnitude) ^ negative) - negative);
      }
    });
    return any_lane(lossy);
  }

  static Key key_of(const std::byte* element) {
    Bits bits;
    std::memcpy(&bits, element, sizeof(Bits));
    if constexpr (kInfinity == 0) return std::is_same_v<T, bool> ? bits != 0 : bits;
    const Key magnitude = bits & ~kSign;
    if (magnitude > kInfinity) return kInfinity + 1;
    return bits < 0 ? -magnitude : magnitude;
  }

  static void decode(const Key* from, std::byte* to, std::int64_t count, bool descending) {
    const Keys flip = descending ? -1 : 0;
    for_each_vector<Key>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      Keys bits = load(from + index, left...) ^ flip;
      if constexpr (kInfinity != 0) bits = abs(bits - flip) | (minus_ones(bits - flip < 0) & kSign);
      if constexpr (sizeof...(left) == 0) {
        packing::write_whole(to + index * sizeof(T), narrow(bits), false);
      } else {
        packing::write(to + index * sizeof(T), narrow(bits), left...);
      }
    });
  }

  static OPDOCK_LANEWISE Keys widen(hn::Vec<BitsTag> bits) {
    if constexpr (sizeof(T) == sizeof(Key)) {
      return bits;
    } else {
      return hn::PromoteTo(TagOf<Key>(), bits);
    }
  }
  static OPDOCK_LANEWISE hn::Vec<BitsTag> narrow(Keys bits) {
    if constexpr (sizeof(T) == sizeof(Key)) {
      return bits.raw;
    } else {
      return hn::DemoteTo(BitsTag(), bits.raw);
    }
  }
};

template <class Key>
const Codec<Key>& codec_of(DType dtype) {
  static constexpr auto kCodecs = [] {
    std::array<Codec<Key>, kDTypeCount> codecs{};
    for_each_dtype<sizeof(Key) == 8 ? kWideKeyed : kOrdered.without(kWideKeyed)>([&]<class T>() {
      using Own = Coding<T>;
      codecs[to_c(dtype_of<T>)] = {Own::encode, Own::decode, Own::key_of,
                                   dtype_of<T>, sizeof(T),   Own::kInfinity == 0 ? 0 : Own::kInfinity + 1};
    });
    return codecs;
  }();
  return kCodecs[to_c(dtype)];
}

template const Codec<std::int32_t>& codec_of(DType);
template const Codec<std::int64_t>& codec_of(DType);

}  // namespace opdock::cpu::inline OPDOCK_ISA
