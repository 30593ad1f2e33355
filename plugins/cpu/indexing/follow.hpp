// The one loop over the positions of a tile, which checks each index as it follows it.
#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <opdock/indexing.hpp>

#include "indexing/batch.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

[[gnu::noinline, gnu::cold]] inline std::int64_t wrapped(std::int64_t index, const IndexRange& range) {
  range.check(index);
  return index + range.size;
}

/// Starts to load the indices and the dense elements of a later row, which the processor would not foresee.
[[gnu::noinline]] inline void prefetch_row(const Batch& batch, std::int64_t row) {
  const auto load = [&](const void* first, std::int64_t step) {
    const std::int64_t reach = step > 0 && step < kCacheLineBytes ? (batch.columns * step) + kCacheLineBytes - step : 0;
    for (std::int64_t byte = 0; byte < reach; byte += kCacheLineBytes) {
      hwy::Prefetch(static_cast<const std::byte*>(first) + byte);
    }
  };
  load(batch.indices + (row * batch.index_steps.row), batch.index_steps.column * std::int64_t{sizeof(std::int64_t)});
  load(batch.dense + (row * batch.dense_steps.row), batch.dense_steps.column);
}

/// In arithmetic, since a compiler may make a branch of `?:`.
[[gnu::always_inline]] inline std::byte* either(bool is_first, std::byte* first, std::byte* second) {
  const auto distance = reinterpret_cast<std::uintptr_t>(first) - reinterpret_cast<std::uintptr_t>(second);
  return std::bit_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(second) + (distance & -std::uintptr_t{is_first}));
}

/// What the loop over a row may assume.
enum class Access : std::uint8_t {
  adjacent,  ///< indices and dense elements are adjacent, and an index counts adjacent elements
  repeated,  ///< it has one index
  strided,   ///< nothing is to be prefetched within it, or left to another thread
  far,
};

/// Goes along the rows of a batch, with what it needs in registers: the stores could change the batch for all the
/// compiler knows. kSize is that of an element, or 0 for slices.
template <Access kAccess, std::int64_t kSize>
class RowFollower {
 public:
  explicit RowFollower(const Batch& batch)
      : range_(batch.range),
        highest_(range_ != nullptr ? range_->size - 1 : UINT64_MAX),
        columns_(batch.columns),
        index_step_(kAdjacent ? 1 : batch.index_steps.column),
        step_(kAdjacent ? kSize : batch.step),
        indexed_step_(kAdjacent ? 0 : batch.indexed_steps.column),
        dense_step_(kAdjacent ? kSize : batch.dense_steps.column),
        second_line_(std::min((batch.length * size_of(batch.dtype)) - 1, kCacheLineBytes)),
        prefetches_(batch.misses == Misses::everywhere),
        share_(batch.share) {}

  template <class Visit>
  OPDOCK_LANEWISE void follow(const std::int64_t* index, std::byte* indexed, std::byte* dense, Visit visit) const {
    if constexpr (kAccess == Access::far) return follow_far(index, indexed, dense, visit);
    if constexpr (kAccess == Access::repeated) indexed += offset_of(*index);
    const auto take = [&]() OPDOCK_INLINED {
      visit(kAccess == Access::repeated ? indexed : indexed + offset_of(*index), dense);
      index += index_step_;
      indexed += indexed_step_;
      dense += dense_step_;
    };
    std::int64_t left = columns_;
    for (; kSize > 0 && left >= 4; left -= 4) {
      take();
      take();
      take();
      take();
    }
    for (; left > 0; --left) take();
  }

 private:
  static constexpr bool kAdjacent = kAccess == Access::adjacent;

  OPDOCK_LANEWISE std::int64_t offset_of(std::int64_t index) const {
    if (static_cast<std::uint64_t>(index) > highest_) [[unlikely]] index = wrapped(index, *range_);
    return index * step_;
  }

  template <class Visit>
  OPDOCK_LANEWISE void follow_far(const std::int64_t* index, std::byte* indexed, std::byte* dense, Visit visit) const {
    // Elements of another thread go here, which costs less than a branch that cannot be predicted.
    alignas(kCacheLineBytes) std::array<std::byte, 16 * std::max<std::int64_t>(kSize, 1)> bin{};
    const std::int64_t ahead = kSize == 0 && second_line_ == kCacheLineBytes ? 4 : 64;
    const std::int64_t unprefetched = prefetches_ ? ahead : columns_;
    for (std::int64_t left = columns_; left > 0; --left, index += index_step_, indexed += indexed_step_, dense += dense_step_) {
      if (left > unprefetched) {
        // That index has not been checked, so its product may wrap.
        const auto later = static_cast<std::int64_t>(static_cast<std::uint64_t>(index[ahead * index_step_]) * step_);
        const std::byte* const line = either(share_.holds(later), indexed + later, bin.data());
        hwy::Prefetch(line + (ahead * indexed_step_));
        if (kSize == 0) hwy::Prefetch(line + (ahead * indexed_step_) + second_line_);
      }
      const std::int64_t offset = offset_of(*index);
      if (kSize > 0) {
        visit(either(share_.holds(offset), indexed + offset, &bin[(left & 15) * kSize]), dense);
      } else if (share_.holds(offset)) {
        visit(indexed + offset, dense);
      }
    }
  }

  const IndexRange* range_;
  std::uint64_t highest_;
  std::int64_t columns_;
  std::int64_t index_step_;
  std::int64_t step_;
  std::int64_t indexed_step_;
  std::int64_t dense_step_;
  std::int64_t second_line_;  ///< how far into a slice its second cache line may start
  bool prefetches_;
  Share share_;
};

/// Calls `visit(indexed, dense)` with the addresses of each element, or of each slice.
template <Access kAccess, std::int64_t kSize, class Visit>
[[gnu::noinline]] void follow(const Batch& batch, Visit visit) {
  constexpr std::int64_t kRowsAhead = 4;
  const RowFollower<kAccess, kSize> follower(batch);
  const std::int64_t* index = batch.indices;
  std::byte* indexed = batch.indexed;
  std::byte* dense = batch.dense;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    if (kAccess != Access::adjacent && batch.misses == Misses::between_rows) prefetch_row(batch, row + kRowsAhead);
    follower.follow(index, indexed, dense, visit);
    index += batch.index_steps.row;
    indexed += batch.indexed_steps.row;
    dense += batch.dense_steps.row;
  }
}

/// Single loads overlap best by themselves, so only writes are prefetched.
template <std::int64_t kSize, bool kWrites, class Visit>
void for_each_element(const Batch& batch, Visit visit) {
  if constexpr (kWrites) {
    if (batch.misses == Misses::everywhere || !batch.share.is_whole()) return follow<Access::far, kSize>(batch, visit);
  }
  if (batch.index_steps.column == 0) return follow<Access::repeated, kSize>(batch, visit);
  const bool is_adjacent = batch.index_steps.column == 1 && batch.step == kSize && batch.indexed_steps.column == 0 &&
                           batch.dense_steps.column == kSize;
  is_adjacent ? follow<Access::adjacent, kSize>(batch, visit) : follow<Access::strided, kSize>(batch, visit);
}

template <class Visit>
void for_each_slice(const Batch& batch, Visit visit) {
  const bool is_far = batch.misses == Misses::everywhere || !batch.share.is_whole();
  is_far ? follow<Access::far, 0>(batch, visit) : follow<Access::strided, 0>(batch, visit);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
