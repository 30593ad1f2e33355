// The one loop over the positions of a tile, which checks each index as it follows it.
#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <opdock/families/indexing.hpp>

#include "indexing/batch.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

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

/// What the loop over a row may assume.
enum class Access : std::uint8_t {
  adjacent,  ///< indices and dense elements are adjacent, and an index counts adjacent elements
  repeated,  ///< it has one index
  strided,   ///< nothing is to be prefetched within it, or left to another thread
  far,
};

/// Goes along the rows of a batch, with what it needs in registers: the stores could change the batch for all the
/// compiler knows. Size is that of an element, or 0 for slices.
template <Access Kind, std::int64_t Size>
class RowFollower {
 public:
  explicit RowFollower(const Batch& batch)
      : range_(batch.range),
        highest_(range_ != nullptr ? range_->size - 1 : UINT64_MAX),
        columns_(batch.columns),
        index_step_(kAdjacent ? 1 : batch.index_steps.column),
        step_(kAdjacent ? Size : batch.step),
        indexed_step_(kAdjacent ? 0 : batch.indexed_steps.column),
        dense_step_(kAdjacent ? Size : batch.dense_steps.column),
        second_line_(std::min((batch.length * size_of(batch.dtype)) - 1, kCacheLineBytes)),
        prefetches_(batch.misses == Misses::everywhere),
        share_(batch.share) {}

  template <class Visit>
  OPDOCK_LANEWISE void follow(const std::int64_t* index, std::byte* indexed, std::byte* dense, Visit visit) const {
    if constexpr (Kind == Access::far) return follow_far(index, indexed, dense, visit);
    if constexpr (Kind == Access::repeated) indexed += offset_of(*index);
    const auto take = [&]() OPDOCK_INLINED {
      visit(Kind == Access::repeated ? indexed : indexed + offset_of(*index), dense);
      index += index_step_;
      indexed += indexed_step_;
      dense += dense_step_;
    };
    std::int64_t left = columns_;
    for (; Size > 0 && left >= 4; left -= 4) {
      take();
      take();
      take();
      take();
    }
    for (; left > 0; --left) take();
  }

 private:
  static constexpr bool kAdjacent = Kind == Access::adjacent;

  OPDOCK_LANEWISE std::int64_t checked(std::int64_t index) const {
    if (std::bit_cast<std::uint64_t>(index) <= highest_) [[likely]] {
      return index;
    }
    if (index >= 0 || index < range_->lowest()) range_->refuse(index);
    return index + range_->size;
  }
  OPDOCK_LANEWISE std::int64_t offset_of(std::int64_t index) const { return checked(index) * step_; }

  template <class Visit>
  OPDOCK_LANEWISE void follow_far(const std::int64_t* index, std::byte* indexed, std::byte* dense, Visit visit) const {
    const std::int64_t ahead = Size == 0 && second_line_ == kCacheLineBytes ? 4 : 32;
    const std::int64_t unprefetched = prefetches_ ? ahead : columns_;
    for (std::int64_t left = columns_; left > 0; --left) {
      if (left > unprefetched) {
        const std::int64_t later = checked(index[ahead * index_step_]);
        // In place of another thread's slice it asks for its own first one, with no branch to mispredict.
        const std::int64_t own = Size > 0 ? later : later - ((later - share_.low) * std::int64_t{!share_.holds(later)});
        const std::byte* const line = indexed + (own * step_) + (ahead * indexed_step_);
        hwy::Prefetch(line);
        if (Size == 0) hwy::Prefetch(line + second_line_);
      }
      const std::int64_t value = checked(*index);
      if (Size > 0 || share_.holds(value)) visit(indexed + (value * step_), dense);
      index += index_step_;
      indexed += indexed_step_;
      dense += dense_step_;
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
template <Access Kind, std::int64_t Size, class Visit>
[[gnu::noinline]] void follow(const Batch& batch, Visit visit) {
  constexpr std::int64_t kRowsAhead = 4;
  const RowFollower<Kind, Size> follower(batch);
  const std::int64_t* index = batch.indices;
  std::byte* indexed = batch.indexed;
  std::byte* dense = batch.dense;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    if (Kind != Access::adjacent && batch.misses == Misses::between_rows) prefetch_row(batch, row + kRowsAhead);
    follower.follow(index, indexed, dense, visit);
    index += batch.index_steps.row;
    indexed += batch.indexed_steps.row;
    dense += batch.dense_steps.row;
  }
}

/// Single loads overlap best by themselves, so only writes are prefetched.
template <std::int64_t Size, bool Writes, class Visit>
void for_each_element(const Batch& batch, Visit visit) {
  if constexpr (Writes) {
    if (batch.misses == Misses::everywhere) return follow<Access::far, Size>(batch, visit);
  }
  if (batch.index_steps.column == 0) return follow<Access::repeated, Size>(batch, visit);
  const bool is_adjacent = batch.index_steps.column == 1 && batch.step == Size && batch.indexed_steps.column == 0 &&
                           batch.dense_steps.column == Size;
  is_adjacent ? follow<Access::adjacent, Size>(batch, visit) : follow<Access::strided, Size>(batch, visit);
}

template <class Visit>
void for_each_slice(const Batch& batch, Visit visit) {
  const bool is_far = batch.misses == Misses::everywhere || !batch.share.is_whole();
  is_far ? follow<Access::far, 0>(batch, visit) : follow<Access::strided, 0>(batch, visit);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
