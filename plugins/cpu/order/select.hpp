// Finds the key of a given rank without sorting, after Floyd and Rivest: a sample brackets it, one pass keeps the keys
// inside the bracket, and so on with those.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "order/sort.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class Key>
struct Selected {
  Key key;
  std::int64_t less;  ///< how many keys are below it
  bool lossy;         ///< as in `Codec::encode`
};

/// The keys of a row that lie strictly between `low` and `high`, and how many lie elsewhere.
template <class Key>
struct Sieve {
  void add(Row<Key> row, std::int64_t begin, std::int64_t end, Key low, Key high) {
    lossy |= row.for_each_chunk(begin, end, [&](const Key* keys, std::int64_t /*first*/, std::int64_t count) {
      using Keys = Vec<Key>;
      inside.grow(inside_count + count, inside_count);
      Key* next = inside.data() + inside_count;
      Keys below = 0;
      Keys past_low = 0;
      Keys above = 0;
      for_each_vector<Key>(
          count, [&, low = Keys(low), high = Keys(high)](std::int64_t index, auto... left) OPDOCK_INLINED {
            // The low end counts as none of these.
            Keys some = load(keys + index);
            ((some = where(first_lanes<Key>(left), some, low)), ...);
            below -= minus_ones(some < low);
            past_low -= minus_ones(some > low);
            above -= minus_ones(some > high);
            next += hn::CompressStore(some.raw, ((some > low) & (some < high)).raw, TagOf<Key>(), next);
          });
      inside_count = next - inside.data();
      below_low += hn::ReduceSum(TagOf<Key>(), below.raw);
      up_to_low += count - hn::ReduceSum(TagOf<Key>(), past_low.raw);
      up_to_high += count - hn::ReduceSum(TagOf<Key>(), above.raw);
    });
  }

  /// Likewise for a whole row, with threads for a long one.
  void add_all(Row<Key> row, std::int64_t length, Key low, Key high) {
    const Parts parts(length, 16 << 10);
    if (parts.count == 1) return add(row, 0, length, low, high);
    std::vector<Sieve> others(parts.count - 1);
    parts.for_each([&](std::int64_t part, std::int64_t begin, std::int64_t end) {
      (part == 0 ? *this : others[part - 1]).add(row, begin, end, low, high);
    });
    for (const Sieve& other : others) {
      inside.grow(inside_count + other.inside_count, inside_count);
      std::copy_n(other.inside.data(), other.inside_count, inside.data() + inside_count);
      inside_count += other.inside_count;
      below_low += other.below_low;
      up_to_low += other.up_to_low;
      up_to_high += other.up_to_high;
      lossy |= other.lossy;
    }
  }

  Buffer<Key> inside;
  std::int64_t inside_count = 0;
  std::int64_t below_low = 0;
  std::int64_t up_to_low = 0;
  std::int64_t up_to_high = 0;
  bool lossy = false;
};

/// Two keys between which that of `rank` is likely to lie.
template <class Key>
std::pair<Key, Key> bracket(Row<Key> row, std::int64_t length, std::int64_t rank) {
  // It changes from call to call, so that no input is slow every time. Results do not depend on it.
  static constinit thread_local std::uint64_t calls = 0;
  const int bits = std::clamp(2 * std::bit_width(static_cast<std::uint64_t>(length)) / 3 - 1, 5, 12);
  const std::int64_t count = std::int64_t{1} << bits;
  const std::int64_t stride = length >> bits;
  const auto position = [stride, seed = calls += count](std::int64_t sample) {
    const std::uint64_t random = (seed + sample) * 0x9E37'79B9'7F4A'7C15 >> 48;
    return sample * stride + static_cast<std::int64_t>(random * stride >> 16);
  };
  const Buffer<Key> samples(count);
  const Buffer<Key> sorted(count);
  row.gather_keys(count, position, samples.data());
  sort_keys(samples.data(), count, sorted.data());

  const float share = static_cast<float>(rank) / static_cast<float>(length);
  const float expected = share * static_cast<float>(count);
  const float margin = std::sqrt(expected * (1 - share)) * static_cast<float>(bits + 1) / 4 + 0.5f;
  const auto at = [&](float place) {
    return sorted[std::clamp<std::int64_t>(static_cast<std::int64_t>(place), 0, count - 1)];
  };
  return {at(expected - margin), at(expected + margin)};
}

template <class Key>
Selected<Key> select_key(Row<Key> row, std::int64_t length, std::int64_t rank) {
  if (length <= 128) {
    const Buffer<Key> room;
    const Buffer<Key> sorted;
    Selected<Key> found{.key = 0, .less = rank, .lossy = false};
    sort_keys(row.read(length, room.data(), found.lossy), length, sorted.data());
    found.key = sorted[rank];
    found.less = find_first<Key>(0, rank, [&](std::int64_t at) { return load(&sorted[at]) == found.key; });
    return found;
  }
  auto [low, high] = bracket(row, length, rank);
  while (true) {
    Sieve<Key> sieve;
    sieve.add_all(row, length, low, high);
    const std::int64_t below_high = sieve.up_to_low + sieve.inside_count;
    if (rank < sieve.below_low) {
      high = std::exchange(low, std::numeric_limits<Key>::min());
    } else if (rank < sieve.up_to_low) {
      return {low, sieve.below_low, sieve.lossy};
    } else if (rank < below_high) {
      const auto found = select_key(Row<Key>::of_keys(sieve.inside.data()), sieve.inside_count, rank - sieve.up_to_low);
      return {found.key, sieve.up_to_low + found.less, sieve.lossy};
    } else if (rank < sieve.up_to_high) {
      return {high, below_high, sieve.lossy};
    } else {
      low = std::exchange(high, std::numeric_limits<Key>::max());
    }
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
