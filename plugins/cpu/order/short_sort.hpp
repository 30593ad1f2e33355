// Sorts keys that fit the cache. Each becomes a 32-bit word of its cell and its position, a network sorts the words,
// and the few keys that share a cell are then put right. One source includes this.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "order/cells.hpp"
#include "order/network.hpp"
#include "order/sort.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class Key>
OPDOCK_LANEWISE void order_by_ranks(const Key* keys, std::int64_t count, Key* sorted, std::int32_t* order) {
  using Keys = Vec<Key>;
  std::array<Key, kMostRanked<Key> + Keys::kLanes> ranks;
  for (std::int64_t first = 0; first < count; first += Keys::kLanes) {
    const Keys own = load(keys + first);
    Keys rank = first;
    std::int64_t other = 0;
    for (; other < first; ++other) rank += minus_ones(own < keys[other]);
    Keys ahead = hn::Iota(TagOf<Key>(), 0);
    for (; other < std::min(count, first + Keys::kLanes); ++other, ahead -= 1) {
      rank -= minus_ones((own > keys[other]) | ((own == keys[other]) & (ahead > 0)));
    }
    for (; other < count; ++other) rank -= minus_ones(own > keys[other]);
    store(&ranks[first], rank);
  }
  for (std::int32_t index = 0; index < count; ++index) {
    const Key rank = ranks[index];
    sorted[rank] = keys[index];
    order[rank] = index;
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

template <class Key>
void order_by_network(const Key* keys, std::int64_t count, bool floats, Key* sorted, std::int32_t* order) {
  const int position_bits = std::bit_width(static_cast<std::uint64_t>(count - 1));
  Cells<Key> cells(Range<Key>::of(keys, count), std::int64_t{1} << std::min(32 - position_bits, Cells<Key>::kMostBits));
  if (floats) cells.fit_to_floats(keys, count);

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
    order_by_ranks(keys, length, sorted, order);
  }
  for (; keys < end; keys += length, sorted += length, order += length) {
    const bool reversed = keys[0] > keys[1];
    if (!is_presorted(keys, length, reversed)) {
      order_by_network(keys, length, floats, sorted, order);
      continue;
    }
    for (std::int64_t index = 0; index < length; ++index) {
      order[index] = static_cast<std::int32_t>(reversed ? length - 1 - index : index);
      sorted[index] = keys[order[index]];
    }
  }
}

template <class Key>
void sort_keys(const Key* keys, std::int64_t count, Key* sorted) {
  if constexpr (sizeof(Key) == 4) {
    if (count > 16) {
      std::copy_n(keys, count, sorted);
      return network::sort(sorted, count);
    }
  }
  order_keys(keys, 1, count, false, sorted, Buffer<std::int32_t>(count).data());
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
