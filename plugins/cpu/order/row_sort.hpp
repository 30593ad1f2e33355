// Sorts one row that is long, or of which only the values are wanted, by the method that suits its elements.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "order/frequent_keys.hpp"
#include "order/long_sort.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Keys tell neither the sign of a zero nor the bits of a NaN, so those elements are copied, in the order in which they
/// came, over their run in the sorted `values`.
template <class Key>
void restore_ties(Row<Key> row, std::int64_t length, std::byte* values) {
  const std::int64_t size = row.codec->size;
  const Row<Key> sorted{values, row.codec, row.descending};
  for (const Key tied : {Key{0}, row.nan_key()}) {
    // The run starts at the first sorted element that is not less.
    std::int64_t place = 0;
    for (std::int64_t open = length; open > 0; open /= 2) {
      const std::int64_t middle = place + (open - 1) / 2;
      if (sorted.key_at(middle) < tied) place = middle + 1;
    }
    row.for_each_chunk(0, length, [&](const Key* keys, std::int64_t first, std::int64_t count) {
      for (std::int64_t start = 0; start < count; start += 64) {
        std::uint64_t bits = bits_where(keys + start, count - start, [=](Vec<Key> some) { return some == tied; });
        for (; bits != 0; bits &= bits - 1) {
          copy_element(row.at(first + start + std::countr_zero(bits)), values + place++ * size, size);
        }
      }
    });
  }
}

/// Writes the results of a row of at least kSlack that is in order already, or in the opposite order. Returns whether
/// it is.
template <class Key>
bool copy_presorted(Row<Key> row, std::int64_t length, std::byte* values, std::int64_t* indices) {
  const Buffer<Key> room;
  const bool reversed = row.key_at(0) > row.key_at(1);
  if (!is_presorted(row.read(kSlack, room.data()), kSlack, reversed)) return false;
  std::atomic_flag disordered;
  parallel_for(length - 1, grain_for(16), [&](std::int64_t begin, std::int64_t end) {
    const Buffer<Key> own_room;
    for (std::int64_t first = begin; first < end && !disordered.test(); first += kChunk<Key> - 1) {
      const std::int64_t count = std::min(kChunk<Key>, end + 1 - first);
      if (!is_presorted(row.from(first).read(count, own_room.data()), count, reversed)) disordered.test_and_set();
    }
  });
  if (disordered.test()) return false;
  const OpdockDType dtype = to_c(row.codec->dtype);
  parallel_for(length, grain_for(16), [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t source = reversed ? length - 1 - begin : begin;
    if (indices != nullptr) count_out(indices + begin, end - begin, source, reversed);
    if (values == nullptr) return;
    copy_run({const_cast<std::byte*>(row.at(source)), 0, reversed ? -1 : 1, dtype},
             {values + begin * row.codec->size, 0, 1, dtype}, end - begin);
  });
  return true;
}

/// `values` may be the row's own memory. Returns whether the row was lossy.
template <class Key>
bool sort_by_keys(Row<Key> row, std::int64_t length, std::byte* values) {
  constexpr std::int64_t kFewestCounted = 1024;
  if (length > kMostInCache) return LongSort<Key>(row, values, nullptr).run(length);
  const Buffer<Key> room(length);
  const Buffer<Key> sorted(length);
  bool lossy = false;
  const Key* const keys = row.read(length, room.data(), lossy);
  if (length >= kFewestCounted && LongSort<Key>::can_count(Range<Key>::of(keys, length), length / 8)) {
    return LongSort<Key>(row, values, nullptr).run(length);
  }
  sort_keys(keys, length, sorted.data(), row.has_full_floats());
  row.codec->decode(sorted.data(), values, length, row.descending);
  return lossy;
}

/// Likewise, but keys that make up much of the row are only counted. The elements have the size of a key.
template <class Key>
bool sort_values(Row<Key> row, std::int64_t length, std::byte* values) {
  FrequentKeys<Key> frequent(row, length);
  if (frequent.empty()) return sort_by_keys(row, length, values);
  Key* const keys = reinterpret_cast<Key*>(values);
  const auto [rest_count, lossy] = frequent.take_out(keys);
  auto* const rest = reinterpret_cast<std::byte*>(keys + length - rest_count);
  // It has no slack, so it is read as any integers are.
  const Row<Key> rest_row{rest, &codec_of<Key>(dtype_of<Key>), false};
  if (rest_count > length / 4 * 3) {
    sort_by_keys(rest_row, rest_count, rest);
  } else if (rest_count > 0) {
    sort_values(rest_row, rest_count, rest);
  }
  frequent.put_back(keys, rest_count);
  if (row.has_full_floats() || row.descending) row.codec->decode(keys, values, length, row.descending);
  return lossy;
}

template <class Key>
void sort_row(Row<Key> row, std::int64_t length, std::byte* values, std::int64_t* indices) {
  if (copy_presorted(row, length, values, indices)) return;
  const auto values_alone = row.codec->size == sizeof(Key) ? sort_values<Key> : sort_by_keys<Key>;
  const bool lossy =
      indices != nullptr ? LongSort<Key>(row, values, indices).run(length) : values_alone(row, length, values);
  if (lossy && values != nullptr) restore_ties(row, length, values);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
