// The few keys that make up most of a row, such as labels or the zeros that `relu` leaves. Counting them is quicker
// than sorting them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "order/sort.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class Key>
class FrequentKeys {
 public:
  /// Finds them in a sample.
  FrequentKeys(Row<Key> row, std::int64_t length) : row_(row), length_(length) {
    if (length < 16 * kSamples) return;
    const Buffer<Key> samples;
    const Buffer<Key> sorted;
    const std::int64_t spacing = (length / kSamples - 1) | 1;
    row.gather_keys(kSamples, [=](std::int64_t sample) { return sample * spacing; }, samples.data());
    sort_keys(samples.data(), kSamples, sorted.data());
    std::int64_t covered = 0;
    for (std::int64_t begin = 0, end = 1; begin < kSamples; begin = end++) {
      while (end < kSamples && sorted[end] == sorted[begin]) ++end;
      if (end - begin < kFewestSeen) continue;
      keys_[count_++] = sorted[begin];
      covered += end - begin;
    }
    if (covered < kSamples / 4 + 2 * count_) count_ = 0;
  }

  bool empty() const { return count_ == 0; }

  /// Counts them, and moves the other keys to the end of `keys`, which is as long as the row and may be its memory.
  /// Returns the number of those, and whether the row was lossy.
  std::pair<std::int64_t, bool> take_out(Key* keys) {
    const Parts parts(length_, 8 << 10);
    std::vector<Tally> tallies(parts.count);
    parts.for_each([&](std::int64_t part, std::int64_t begin, std::int64_t end) {
      tallies[part] = sift(begin, end, keys + begin);
    });
    Key* rest = keys + length_;
    bool lossy = false;
    for (std::int64_t part = parts.count - 1; part >= 0; --part) {
      const Tally& tally = tallies[part];
      rest = tally.rest_end == rest ? tally.rest : std::copy_backward(tally.rest, tally.rest_end, rest);
      lossy |= tally.lossy;
      for (int key = 0; key < count_; ++key) totals_[key] += tally.counts[key];
    }
    return {keys + length_ - rest, lossy};
  }

  /// Fills `keys`, as long as the row, whose last `rest_count` are the sorted rest.
  void put_back(Key* keys, std::int64_t rest_count) const {
    Key* const end = keys + length_;
    Key* rest = end - rest_count;
    for (int key = 0; key < count_; ++key) {
      Key* const greater = std::lower_bound(rest, end, keys_[key]);
      keys = std::copy(std::exchange(rest, greater), greater, keys);
      const Vec<Key> repeated = keys_[key];
      for_each_vector<Key>(totals_[key], [=](std::int64_t index, auto... left)
                                             OPDOCK_INLINED { store(keys + index, repeated, left...); });
      keys += totals_[key];
    }
  }

 private:
  static constexpr std::int64_t kSamples = 64;
  static constexpr std::int64_t kFewestSeen = 3;
  static constexpr std::int64_t kMost = kSamples / kFewestSeen;

  struct Tally {
    Key* rest;
    Key* rest_end;
    bool lossy;
    std::array<std::int64_t, kMost> counts;
  };

  Tally sift(std::int64_t begin, std::int64_t end, Key* rest) const {
    Tally tally{rest, rest, false, {}};
    const bool lossy =
        row_.for_each_chunk(begin, end, [&](const Key* keys, std::int64_t /*first*/, std::int64_t count) {
          const int frequent = count_;
          std::array<Vec<Key>, kMost> counts;
          std::fill_n(counts.begin(), frequent, 0);
          Key* next = tally.rest_end;
          for_each_vector<Key>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
            const Vec<Key> some = load(keys + index);
            const Mask<Key> present = first_lanes<Key>(std::min({Vec<Key>::kLanes, left...}));
            Mask<Key> other = present;
            for (int key = 0; key < frequent; ++key) {
              const Mask<Key> same = some == keys_[key];
              counts[key] -= minus_ones(sizeof...(left) > 0 ? same & present : same);
              other = other & ~same;
            }
            next += sizeof...(left) == 0 ? hn::CompressStore(some.raw, other.raw, TagOf<Key>(), next)
                                         : hn::CompressBlendedStore(some.raw, other.raw, TagOf<Key>(), next);
          });
          tally.rest_end = next;
          for (int key = 0; key < frequent; ++key) tally.counts[key] += hn::ReduceSum(TagOf<Key>(), counts[key].raw);
        });
    tally.lossy = lossy;
    return tally;
  }

  Row<Key> row_;
  std::int64_t length_;
  int count_ = 0;
  std::array<Key, kMost> keys_;  ///< in rising order
  std::array<std::int64_t, kMost> totals_{};
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
