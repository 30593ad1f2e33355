// Turning the indices of a tile into checked offsets, so that the loops that move elements know nothing of indices.
#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/indexing.hpp>

#include "copy/copy.hpp"
#include "indexing/flat.hpp"
#include "indexing/tiling.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

/// Whether all `values` are in [lowest, size).
inline bool all_within(const std::int64_t* values, std::int64_t count, std::int64_t lowest, std::int64_t size) {
  const hn::ScalableTag<std::int64_t> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  auto signs = hn::Zero(tag);
  std::int64_t at = 0;
#pragma GCC unroll 4
  for (; at + lanes <= count; at += lanes) {
    const auto value = hn::LoadU(tag, values + at);
    signs = hn::Or3(signs, hn::Sub(value, hn::Set(tag, lowest)), hn::Sub(hn::Set(tag, size - 1), value));
  }
  bool within = hn::AllFalse(tag, hn::Lt(signs, hn::Zero(tag)));
  for (; at < count; ++at) within &= values[at] >= lowest && values[at] < size;
  return within;
}

inline void check_values(const std::int64_t* values, std::int64_t count, const IndexRange& range) {
  if (all_within(values, count, range.lowest(), range.size)) return;
  for (std::int64_t at = 0; at < count; ++at) range.check(values[at]);
}

/// Looks at each element of `index` once, however it is broadcast.
inline void check_index(const IndexedWalk::Index& index) {
  static constexpr std::int64_t kPiece = 2048;
  Tensor own = *index.tensor;
  if (!own.is_contiguous()) {
    Dims shape(own.shape());
    for (int dim = 0; dim < own.ndim(); ++dim) shape[dim] = own.strides()[dim] == 0 ? 1 : shape[dim];
    own = own.as_strided(shape, own.strides());
  }
  parallel_for(own.numel(), grain_for(sizeof(std::int64_t)), [&](std::int64_t begin, std::int64_t end) {
    const FlatReader reader(own, own.shape(), DType::int64, std::min(kPiece, end - begin));
    for (; begin < end; begin += kPiece) {
      const std::int64_t count = std::min(kPiece, end - begin);
      check_values(static_cast<const std::int64_t*>(reader.read(begin, count)), count, index.range);
    }
  });
}

/// Starts to load the tile below, which the processor would not foresee.
inline void prefetch_below(const OpdockTile& tile, std::int64_t rows, std::int64_t columns) {
  const std::int64_t size = size_of(static_cast<DType>(tile.dtype));
  if (tile.row_stride == 0 || tile.column_stride < 1 || tile.column_stride > 2) return;
  const std::int64_t reach = (columns * tile.column_stride * size) + kCacheLineBytes - size;
  for (std::int64_t row = rows; row < 2 * rows; ++row) {
    const std::byte* const start = advanced(tile.data, row * tile.row_stride, size);
    for (std::int64_t byte = 0; byte < reach; byte += kCacheLineBytes) hwy::Prefetch(start + byte);
  }
}

/// One thread's offsets of the positions of a tile from its origin in the indexed tensor.
class TileOffsets {
 public:
  explicit TileOffsets(const Tiling& tiling) : tiling_(tiling), steps_(tiling.steps(tiling.walk.indexed_strides.data())) {}

  /// Valid until the next call.
  const std::int64_t* of(const Tile& tile) {
    const std::span indices = tiling_.walk.indices();
    const std::int64_t start = tiling_.offset(tile, indices[0].strides.data());
    const bool same_shape = tile.rows == rows_ && tile.columns == columns_;
    if (same_shape && indices.size() == 1 && start == start_) return latest_;
    if (!same_shape) reshape(tile);
    start_ = start;
    const std::int64_t* sums = has_pattern_ ? pattern_.data() : nullptr;
    for (const IndexedWalk::Index& index : indices) {
      const std::int64_t* const values = values_of(index, tile);
      const bool is_plain = all_within(values, tile.count(), 0, index.range.size);
      if (is_plain && sums == nullptr && index.step == 1 && indices.size() == 1) return latest_ = values;
      if (!is_plain) check_values(values, tile.count(), index.range);
      add_steps(sums, values, tile.count(), index);
      sums = offsets_.data();
    }
    return latest_ = sums;
  }

 private:
  void reshape(const Tile& tile) {
    rows_ = tile.rows;
    columns_ = tile.columns;
    has_pattern_ = (rows_ > 1 && steps_.row != 0) || (columns_ > 1 && steps_.column != 0);
    const Steps steps = steps_;
    std::int64_t* next = pattern_.data();
    for (std::int64_t row = 0, rows = has_pattern_ ? rows_ : 0, columns = columns_; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; ++column) *next++ = (row * steps.row) + (column * steps.column);
    }
  }

  const std::int64_t* values_of(const IndexedWalk::Index& index, const Tile& tile) {
    const DType dtype = index.tensor->dtype();
    const Steps steps = tiling_.steps(index.strides.data());
    void* const data = advanced(index.tensor->raw_data(), tiling_.offset(tile, index.strides.data()), size_of(dtype));
    if (dtype == DType::int64 && steps.is_packed(tile)) return static_cast<const std::int64_t*>(data);
    const OpdockTile from{data, steps.row, steps.column, to_c(dtype)};
    const OpdockTile to{staged_.data(), tile.columns, 1, OPDOCK_INT64};
    copy_tile(&from, &to, tile.rows, tile.columns, 0);
    if (tiling_.has_strips()) prefetch_below(from, tile.rows, tile.columns);
    return staged_.data();
  }

  /// Null `sums` are zeros.
  void add_steps(const std::int64_t* sums, const std::int64_t* values, std::int64_t count,
                 const IndexedWalk::Index& index) {
    const hn::ScalableTag<std::int64_t> tag;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
    const std::int64_t size = index.range.size;
    const std::int64_t step = index.step;
    std::int64_t at = 0;
    for (; at + lanes <= count; at += lanes) {
      auto value = hn::LoadU(tag, values + at);
      value = hn::Add(value, hn::And(hn::BroadcastSignBit(value), hn::Set(tag, size)));
      if (step != 1) value = hn::Mul(value, hn::Set(tag, step));
      if (sums != nullptr) value = hn::Add(value, hn::LoadU(tag, sums + at));
      hn::StoreU(value, tag, offsets_.data() + at);
    }
    for (; at < count; ++at) {
      offsets_[at] = (sums != nullptr ? sums[at] : 0) + ((values[at] + (values[at] < 0 ? size : 0)) * step);
    }
  }

  /// The part of the offsets that the positions themselves give.
  alignas(kCacheLineBytes) std::array<std::int64_t, kTileSize> pattern_;
  std::array<std::int64_t, kTileSize> staged_;
  std::array<std::int64_t, kTileSize> offsets_;
  const Tiling& tiling_;
  Steps steps_;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::int64_t start_ = 0;  ///< in the first index, of the latest tile
  const std::int64_t* latest_ = nullptr;
  bool has_pattern_ = false;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
