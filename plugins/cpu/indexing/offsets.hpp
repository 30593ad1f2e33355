// Checking indices a vector at a time, and making a tile into a batch.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/indexing.hpp>

#include "copy/copy.hpp"
#include "indexing/batch.hpp"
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
  const Tensor& given = *index.tensor;
  if (given.dtype() == DType::int64 && given.numel() <= kPiece && given.is_contiguous()) {
    check_values(given.data<std::int64_t>(), given.numel(), index.range);
    return;
  }
  Tensor own = given;
  if (std::ranges::count(own.strides(), 0) > 0) {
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

/// Makes the batches of one thread. Several indices, or one of int32, become checked offsets in a buffer.
class Batcher {
 public:
  explicit Batcher(const Tiling& tiling) : tiling_(tiling) {}

  /// For a target of `dtype`, whose element at the offset `first` is at `indexed`. Valid until the next call.
  [[gnu::always_inline]] Batch of(const Tile& tile, void* indexed, DType dtype, const Tensor& dense,
                                  std::int64_t first = 0) {
    const IndexedWalk& walk = tiling_.walk;
    const IndexedWalk::Index& index = walk.indices()[0];
    const std::int64_t size = size_of(dtype);
    const std::int64_t dense_size = size_of(dense.dtype());
    const bool is_plain = tiling_.has_plain_index();
    return {.indices = is_plain ? static_cast<const std::int64_t*>(start_of(index, tile)) : offsets_of(tile),
            .index_steps = is_plain ? tiling_.steps(index.strides.data()) : Steps{tile.columns, 1, 0},
            .range = is_plain ? &index.range : nullptr,
            .step = is_plain ? index.step * size : size,
            .indexed = advanced(indexed, tiling_.offset(tile, walk.indexed_strides.data()) - first, size),
            .indexed_steps = tiling_.steps(walk.indexed_strides.data(), size),
            .dense = advanced(dense.raw_data(), tiling_.offset(tile, walk.dense_strides.data()), dense_size),
            .dense_steps = tiling_.steps(walk.dense_strides.data(), dense_size),
            .rows = tile.rows,
            .columns = tile.columns,
            .length = tile.length,
            .dtype = dtype,
            .misses = tiling_.misses(),
            .share = {},
            .hints = 0};
  }

 private:
  void* start_of(const IndexedWalk::Index& index, const Tile& tile) const {
    return advanced(index.tensor->raw_data(), tiling_.offset(tile, index.strides.data()),
                    size_of(index.tensor->dtype()));
  }

  [[gnu::noinline]] const std::int64_t* offsets_of(const Tile& tile) {
    const std::int64_t* sums = nullptr;
    for (const IndexedWalk::Index& index : tiling_.walk.indices()) {
      const std::int64_t* const values = values_of(index, tile);
      check_values(values, tile.count(), index.range);
      add_steps(sums, values, tile.count(), index);
      sums = offsets_.data();
    }
    return sums;
  }

  const std::int64_t* values_of(const IndexedWalk::Index& index, const Tile& tile) {
    const Steps steps = tiling_.steps(index.strides.data());
    const OpdockTile from{start_of(index, tile), steps.row, steps.column, to_c(index.tensor->dtype())};
    const bool is_packed = steps.column == 1 && (tile.rows == 1 || steps.row == tile.columns);
    if (from.dtype == OPDOCK_INT64 && is_packed) return static_cast<const std::int64_t*>(from.data);
    const OpdockTile to{staged_.data(), tile.columns, 1, OPDOCK_INT64};
    copy_tile(&from, &to, tile.rows, tile.columns, 0);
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

  alignas(kCacheLineBytes) std::array<std::int64_t, kBufferedPositions> staged_;
  std::array<std::int64_t, kBufferedPositions> offsets_;
  const Tiling& tiling_;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
