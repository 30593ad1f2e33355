// Elements as keys: signed integers of 32 or 64 bits that compare as the elements sort. All else works on those.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <opdock/families/ordering.hpp>
#include <opdock/plugin.hpp>

#include "order/buffer.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// A float's key is the bits of its magnitude with its sign, so both zeros have the key 0. Every NaN has the key after
/// that of infinity. For a descending order, the key of a float is negated and that of an integer inverted.
template <class Key>
struct Codec {
  /// `to` has slack. Returns whether there was a -0 or a NaN, which `decode` cannot restore.
  bool (*encode)(const std::byte* from, Key* to, std::int64_t count, bool descending);
  /// `to` may be `from`.
  void (*decode)(const Key* from, std::byte* to, std::int64_t count, bool descending);
  /// The ascending key of one element.
  Key (*key_of)(const std::byte* element);
  DType dtype;
  std::int64_t size;  ///< of an element
  Key nan;            ///< its ascending key, or 0 for integers
};

inline constexpr DTypeSet kWideKeyed = DType::int64 | DType::float64;

template <class Key>
const Codec<Key>& codec_of(DType dtype);

/// Registers the instances of a kernel for keys of 32 and of 64 bits.
template <auto Narrow, auto Wide>
void add_keyed_kernel(Registrar& registrar, DTypeSet dtypes, std::uint32_t takes = 0) {
  registrar.add_kernel<Narrow>(dtypes.without(kWideKeyed), {.takes = takes});
  registrar.add_kernel<Wide>(kWideKeyed, {.takes = takes});
}

OPDOCK_LANEWISE void copy_element(const std::byte* from, std::byte* to, std::int64_t size) {
  switch (size) {
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    case 2: std::memcpy(to, from, 2); break;
    default: *to = *from;
  }
}

/// This many keys are encoded at a time, and stay in the first-level cache.
template <class Key>
inline constexpr std::int64_t kChunk = 4096 / sizeof(Key);

/// Adjacent elements that are read as keys.
template <class Key>
struct Row {
  /// Keys that have slack, and are read where they are.
  static Row of_keys(const Key* keys) {
    return {reinterpret_cast<const std::byte*>(keys), &codec_of<Key>(dtype_of<Key>), false, true};
  }
  static Row of(const Tensor& tensor, bool descending = false) {
    return {static_cast<const std::byte*>(tensor.raw_data()), &codec_of<Key>(tensor.dtype()), descending};
  }

  const std::byte* at(std::int64_t index) const { return data + index * codec->size; }
  Row from(std::int64_t first) const { return {at(first), codec, descending, holds_keys}; }
  /// Whether the keys hold the bits of floats of their own size.
  bool has_full_floats() const { return codec->nan != 0 && codec->size == sizeof(Key); }
  Key nan_key() const { return descending ? -codec->nan : codec->nan; }
  Key key_at(std::int64_t index) const {
    const Key key = codec->key_of(at(index));
    if (!descending) return key;
    return codec->nan != 0 ? -key : ~key;
  }

  /// The first `count` keys, which may be put in `room`. Sets `lossy` if `encode` says so.
  const Key* read(std::int64_t count, Key* room, bool& lossy) const {
    if (holds_keys) return reinterpret_cast<const Key*>(data);
    lossy |= codec->encode(data, room, count, descending);
    return room;
  }
  const Key* read(std::int64_t count, Key* room) const {
    bool lossy = false;
    return read(count, room, lossy);
  }

  /// Calls `visit(keys, first, count)` on chunks that cover the range. Returns whether any was lossy.
  template <class Visit>
  bool for_each_chunk(std::int64_t begin, std::int64_t end, Visit visit) const {
    const Buffer<Key> room;
    bool lossy = false;
    for (std::int64_t first = begin; first < end; first += kChunk<Key>) {
      const std::int64_t count = std::min(kChunk<Key>, end - first);
      visit(from(first).read(count, room.data(), lossy), first, count);
    }
    return lossy;
  }

  /// Copies the elements at `position(0)` to `position(count - 1)`.
  template <class Position>
  void gather_elements(std::int64_t count, Position position, std::byte* to) const {
    const std::int64_t size = codec->size;
    const std::byte* const elements = data;
    for (std::int64_t index = 0; index < count; ++index) {
      copy_element(elements + position(index) * size, to + index * size, size);
    }
  }

  /// Likewise their keys. `to` has slack.
  template <class Position>
  void gather_keys(std::int64_t count, Position position, Key* to) const {
    const Buffer<std::byte> elements;
    for (std::int64_t first = 0; first < count; first += kChunk<Key>) {
      const std::int64_t chunk = std::min(kChunk<Key>, count - first);
      const auto shifted = [&](std::int64_t index) { return position(first + index); };
      gather_elements(chunk, shifted, holds_keys ? reinterpret_cast<std::byte*>(to + first) : elements.data());
      if (!holds_keys) codec->encode(elements.data(), to + first, chunk, descending);
    }
  }

  const std::byte* data;
  const Codec<Key>* codec;
  bool descending;
  bool holds_keys = false;
};

/// The first index from `begin` on whose lane is true in `test(index)`, or `end`. It may test past `end`.
template <class Key, class Test>
OPDOCK_LANEWISE std::int64_t find_first(std::int64_t begin, std::int64_t end, Test test) {
  for (std::int64_t index = begin; index < end; index += Vec<Key>::kLanes) {
    const std::int64_t lane = hn::FindFirstTrue(TagOf<Key>(), test(index).raw);
    if (lane >= 0) return std::min(index + lane, end);
  }
  return end;
}

/// A bit for each of `count` <= 64 keys, set where `test` holds. The keys have slack.
template <class Key, class Test>
OPDOCK_LANEWISE std::uint64_t bits_where(const Key* keys, std::int64_t count, Test test) {
  std::uint64_t bits = 0;
#pragma GCC unroll 16
  for (std::int64_t index = 0; index < kSlack; index += Vec<Key>::kLanes) {
    bits |= hn::BitsFromMask(TagOf<Key>(), test(load(keys + index)).raw) << index;
  }
  return count >= 64 ? bits : bits & ((std::uint64_t{1} << count) - 1);
}

/// Minus one in the true lanes, for counting.
template <class Key>
OPDOCK_LANEWISE Vec<Key> minus_ones(Mask<Key> mask) {
  return hn::VecFromMask(TagOf<Key>(), mask.raw);
}

/// Cuts a long row into one part for each thread that it is worth.
struct Parts {
  Parts(std::int64_t row_length, std::int64_t shortest)
      : length(row_length),
        count(length < 2 * shortest ? 1 : std::min<std::int64_t>(length / shortest, num_threads())) {}

  /// Calls `body(part, begin, end)`.
  template <class Body>
  void for_each(Body body) const {
    parallel_for(count, 1, [&](std::int64_t first, std::int64_t last) {
      const std::int64_t step = count == 1 ? length : divide_up(length, count);
      for (std::int64_t part = first; part < last; ++part) body(part, part * step, std::min(length, (part + 1) * step));
    });
  }

  std::int64_t length;
  std::int64_t count;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
