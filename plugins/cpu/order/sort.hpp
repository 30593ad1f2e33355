// The stable sorts on which the ordering kernels build. kernels/sort.cpp instantiates them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "order/keys.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Up to this many keys are sorted by counting, for each, those that come before it.
template <class Key>
inline constexpr std::int64_t kMostRanked = sizeof(Key) == 4 ? 40 : 24;
/// Up to this many are sorted in the cache, by one thread.
inline constexpr std::int64_t kMostInCache = 8192;

/// Sorts each of `rows` adjacent rows of `length` <= kMostInCache keys into `sorted`, and gives in `order` the position
/// in its row from which each key came. All three have slack. `floats` is `Row::has_full_floats`.
template <class Key>
void order_keys(const Key* keys, std::int64_t rows, std::int64_t length, bool floats, Key* sorted, std::int32_t* order);

/// Sorts `count` <= kMostInCache keys into `sorted`. Both have slack.
template <class Key>
void sort_keys(const Key* keys, std::int64_t count, Key* sorted, bool floats = false);

/// Sorts `rows` adjacent rows of any `length`, with threads for a long one. Either result may be null.
template <class Key>
void sort_rows(Row<Key> row, std::int64_t rows, std::int64_t length, std::byte* values, std::int64_t* indices);

/// Some adjacent rows, with the results of `order_keys`.
template <class Key>
struct OrderedRows {
  std::int64_t first;
  std::int64_t count;
  const Key* sorted;
  const std::int32_t* order;
  bool lossy;
};

/// Sorts rows of `length` <= kMostInCache, and calls `visit(OrderedRows)` on as many at a time as fill a chunk.
template <class Key, class Visit>
void for_each_ordered(Row<Key> row, std::int64_t rows, std::int64_t length, Visit visit) {
  const std::int64_t step = rows == 1 ? 1 : std::max<std::int64_t>(kChunk<Key> / length, 1);
  const Buffer<Key> room(step * length);
  const Buffer<Key> sorted(step * length);
  const Buffer<std::int32_t> order(step * length);
  for (std::int64_t first = 0; first < rows; first += step) {
    OrderedRows<Key> some{first, std::min(step, rows - first), sorted.data(), order.data(), false};
    const Key* const keys = row.from(first * length).read(some.count * length, room.data(), some.lossy);
    order_keys(keys, some.count, length, row.has_full_floats(), sorted.data(), order.data());
    visit(some);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
