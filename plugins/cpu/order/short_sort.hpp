// Sorts keys that fit the cache. Each becomes a 32-bit word of its cell and its position, a network sorts the words,
// and the few keys that share a cell are then put right. One source includes this.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>

#include "copy/copy.hpp"
#include "order/cells.hpp"
#include "order/network.hpp"
#include "order/sort.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Ranks `Vectors` vectors of keys at a time.
template <int Vectors, class Key>
OPDOCK_LANEWISE void order_by_ranks(const Key* keys, std::int64_t count, Key* sorted, std::int32_t* order) {
  using Keys = Vec<Key>;
  std::array<Key, kMostRanked<Key> + Vectors * Keys::kLanes> ranks;
  // Keys that tie have one rank, and take the places from there on in turn.
  std::array<Key, ranks.size()> next_places;
  for (std::int64_t first = 0; first < count; first += Vectors * Keys::kLanes) {
    std::array<Keys, Vectors> less;
    network::unrolled<Vectors>([&](int part) OPDOCK_INLINED { less[part] = 0; });
#pragma GCC unroll 4
    for (std::int64_t other = 0; other < count; ++other) {
      network::unrolled<Vectors>([&](int part) OPDOCK_INLINED {
        less[part] -= minus_ones(load(keys + first + part * Keys::kLanes) > keys[other]);
      });
    }
    network::unrolled<Vectors>([&](int part) OPDOCK_INLINED {
      const std::int64_t start = first + part * Keys::kLanes;
      store(&ranks[start], less[part]);
      store(&next_places[start], Keys(hn::Iota(TagOf<Key>(), 0)) + start);
    });
  }
#pragma GCC unroll 4
  for (std::int32_t index = 0; index < count; ++index) {
    const std::int64_t place = next_places[ranks[index]]++;
    sorted[place] = keys[index];
    order[place] = index;
  }
}

/// The first position from `begin` on whose key is above the next, or the last position.
template <class Key>
OPDOCK_LANEWISE std::int64_t find_descent(const Key* keys, std::int64_t begin, std::int64_t count) {
  return find_first<Key>(begin, count - 1, [=](std::int64_t at) { return load(keys + at) > load(keys + at + 1); });
}

/// Whether keys are in order, or with `reversed` in the opposite order and without ties.
template <class Key>
bool is_presorted(const Key* keys, std::int64_t count, bool reversed) {
  if (!reversed) return find_descent(keys, 0, count) == count - 1;
  const auto rises = [=](std::int64_t at) { return load(keys + at) <= load(keys + at + 1); };
  return find_first<Key>(0, count - 1, rises) == count - 1;
}

/// Writes `first` and the numbers after it, or with `down` those before it.
template <class Position>
void count_out(Position* to, std::int64_t count, std::int64_t first, bool down) {
  const Vec<Position> step = down ? -1 : 1;
  Vec<Position> next = Vec<Position>(hn::Iota(TagOf<Position>(), 0)) * step + first;
  const Vec<Position> stride = step * Vec<Position>::kLanes;
  for_each_vector<Position>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
    store(to + index, std::exchange(next, next + stride), left...);
  });
}

/// Sorts the keys of one cell where they are, and their words with them.
template <class Key>
void sort_cell(Key* keys, std::int32_t* words, std::int64_t count) {
  const Buffer<Key> sorted(count);
  const Buffer<std::int32_t> order(count);
  order_keys(keys, 1, count, false, sorted.data(), order.data());
  for (std::int64_t index = 0; index < count; ++index) order[index] = words[order[index]];
  std::copy_n(sorted.data(), count, keys);
  std::copy_n(order.data(), count, words);
}

template <class Key>
void sort_within_cells(Key* keys, std::int32_t* words, std::int64_t count, int position_bits) {
  for (std::int64_t begin = find_descent(keys, 0, count); begin < count - 1;) {
    const std::int32_t cell = words[begin] >> position_bits;
    std::int64_t end = begin + 2;
    while (begin > 0 && words[begin - 1] >> position_bits == cell) --begin;
    while (end < count && words[end] >> position_bits == cell) ++end;
    if (end - begin == 2) {
      std::swap(keys[begin], keys[begin + 1]);
      std::swap(words[begin], words[begin + 1]);
    } else {
      sort_cell(keys + begin, words + begin, end - begin);
    }
    begin = find_descent(keys, end, count);
  }
}

/// For a range that is smaller than the count.
template <class Key>
void order_by_counting(const Key* keys, std::int64_t count, Range<Key> range, Key* sorted, std::int32_t* order) {
  const auto distinct = static_cast<std::int64_t>(range.span()) + 1;
  const Buffer<std::int32_t> room(distinct);
  std::int32_t* const places = room.data();
  std::fill_n(places, distinct, 0);
#pragma GCC unroll 4
  for (std::int64_t index = 0; index < count; ++index) ++places[keys[index] - range.low];
  std::exclusive_scan(places, places + distinct, places, 0);
#pragma GCC unroll 4
  for (std::int32_t index = 0; index < count; ++index) {
    const Key key = keys[index];
    const std::int32_t place = places[key - range.low]++;
    sorted[place] = key;
    order[place] = index;
  }
}

template <class Key>
void order_by_network(const Key* keys, std::int64_t count, Range<Key> range, bool floats, Key* sorted,
                      std::int32_t* order) {
  const int position_bits = std::bit_width(static_cast<std::uint64_t>(count - 1));
  const std::int64_t most_cells = std::int64_t{1} << std::min(32 - position_bits, Cells<Key>::kMostBits);
  const Cells<Key> cells(range, most_cells, keys, count / Cells<Key>::kSamples, floats);

  const typename Cells<Key>::Tag tag;
  auto positions = hn::Iota(tag, std::numeric_limits<std::int32_t>::min());  // the sign bit doubles the cells
  cells.find(keys, count, [&](std::int64_t index, auto cell) OPDOCK_INLINED {
    hn::StoreU(hn::Xor(hn::ShiftLeftSame(cell, position_bits), positions), tag, order + index);
    positions = hn::Add(positions, hn::Set(tag, Vec<Key>::kLanes));
  });
  network::sort(order, count);

  const std::int32_t position_mask = (1 << position_bits) - 1;
#pragma GCC unroll 4
  for (std::int64_t index = 0; index < count; ++index) sorted[index] = keys[order[index] & position_mask];
  if (!cells.is_exact()) sort_within_cells(sorted, order, count, position_bits);
  for (std::int64_t index = 0; index < count; index += Vec<std::int32_t>::kLanes) {
    store(order + index, load(order + index) & position_mask);
  }
}

template <class Key>
void order_keys(const Key* keys, std::int64_t rows, std::int64_t length, bool floats, Key* sorted,
                std::int32_t* order) {
  const Key* const end = keys + rows * length;
  for (; keys < end && length <= kMostRanked<Key>; keys += length, sorted += length, order += length) {
    length <= Vec<Key>::kLanes ? order_by_ranks<1>(keys, length, sorted, order)
                               : order_by_ranks<2>(keys, length, sorted, order);
  }
  for (; keys < end; keys += length, sorted += length, order += length) {
    const bool reversed = keys[0] > keys[1];
    if (is_presorted(keys, length, reversed)) {
      count_out(order, length, reversed ? length - 1 : 0, reversed);
      const OpdockTile source{const_cast<Key*>(reversed ? keys + length - 1 : keys), 0, reversed ? -1 : 1,
                              to_c(dtype_of<Key>)};
      copy_run(source, run_at(sorted), length);
    } else if (const auto range = Range<Key>::of(keys, length); range.span() < static_cast<std::uint64_t>(length / 2)) {
      order_by_counting(keys, length, range, sorted, order);
    } else {
      order_by_network(keys, length, range, floats, sorted, order);
    }
  }
}

template <class Key>
void sort_keys(const Key* keys, std::int64_t count, Key* sorted, bool floats) {
  if constexpr (sizeof(Key) == 4) {
    if (count > 32) {
      std::copy_n(keys, count, sorted);
      if (count <= kSlack || !is_presorted(keys, count, false)) network::sort(sorted, count);
      return;
    }
  }
  order_keys(keys, 1, count, floats, sorted, Buffer<std::int32_t>(count).data());
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
