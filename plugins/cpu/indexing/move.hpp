// The loops that copy elements and slices to or from a list of offsets. They go by size, whatever the dtype.
#pragma once

#include <hwy/cache_control.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "copy/copy.hpp"
#include "indexing/flat.hpp"
#include "indexing/tiling.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

enum class Direction : std::uint8_t { read, write };

/// `count` slices, or single elements. Offsets and strides are in elements.
struct Batch {
  std::byte* indexed;
  const std::int64_t* offsets;
  std::byte* dense;
  std::int64_t count;
  DType dtype;
  bool prefetches;
  std::int64_t length = 1;
  std::int64_t dense_step = 1;  ///< from one slice to the next; single elements are adjacent
  std::int64_t indexed_stride = 1;
  std::int64_t dense_stride = 1;
  std::uint32_t hints = 0;
};

/// Calls `step(number, address)` for each offset, having asked for the `bytes` at a later one.
template <class Step>
[[gnu::always_inline]] inline void for_each_offset(const Batch& batch, std::int64_t element_size, std::int64_t bytes,
                                                   Step step) {
  constexpr std::int64_t kAhead = 24;
  std::byte* const base = batch.indexed;
  const std::int64_t* const offsets = batch.offsets;
  const std::int64_t count = batch.count;
  const std::int64_t ahead = bytes > 2 * kCacheLineBytes ? kAhead / 6 : kAhead;
  const std::int64_t prefetched = batch.prefetches ? count - ahead : 0;
  std::int64_t at = 0;
  for (; at < prefetched; ++at) {
    const std::byte* const later = base + (offsets[at + ahead] * element_size);
    hwy::Prefetch(later);
    if (bytes > element_size) hwy::Prefetch(later + std::min(bytes - 1, kCacheLineBytes));
    step(at, base + (offsets[at] * element_size));
  }
#pragma GCC unroll 4
  for (; at < count; ++at) step(at, base + (offsets[at] * element_size));
}

template <Direction kDirection>
[[gnu::always_inline]] inline void copy_bytes(std::byte* indexed, std::byte* dense, std::size_t bytes) {
  kDirection == Direction::read ? std::memcpy(dense, indexed, bytes) : std::memcpy(indexed, dense, bytes);
}

template <Direction kDirection, std::int64_t kSize>
void move_sized_elements(const Batch& batch) {
  for_each_offset(batch, kSize, kSize, [dense = batch.dense](std::int64_t at, std::byte* indexed) {
    copy_bytes<kDirection>(indexed, dense + (at * kSize), kSize);
  });
}

template <Direction kDirection>
void move_elements(const Batch& batch) {
  static constexpr std::array kBySize{move_sized_elements<kDirection, 1>, move_sized_elements<kDirection, 2>,
                                      move_sized_elements<kDirection, 4>, move_sized_elements<kDirection, 8>,
                                      move_sized_elements<kDirection, 16>};
  kBySize[std::countr_zero(static_cast<std::uint64_t>(size_of(batch.dtype)))](batch);
}

/// Contiguous slices of at least kWord bytes, in words of that size, of which the last may overlap the one before.
template <Direction kDirection, std::int64_t kWord, bool kLoops = false>
void move_words(const Batch& batch) {
  const std::int64_t size = size_of(batch.dtype);
  const std::int64_t last = (batch.length * size) - kWord;
  const std::int64_t step = batch.dense_step * size;
  for_each_offset(batch, size, last + kWord, [=, start = batch.dense](std::int64_t at, std::byte* indexed) {
    std::byte* const dense = start + (at * step);
    copy_bytes<kDirection>(indexed, dense, kWord);
    for (std::int64_t byte = kWord; kLoops && byte < last; byte += kWord) {
      copy_bytes<kDirection>(indexed + byte, dense + byte, kWord);
    }
    copy_bytes<kDirection>(indexed + last, dense + last, kWord);
  });
}

template <Direction kDirection>
void move_slices(const Batch& batch) {
  static constexpr std::array kByWord{move_words<kDirection, 1>,  move_words<kDirection, 2>,
                                      move_words<kDirection, 4>,  move_words<kDirection, 8>,
                                      move_words<kDirection, 16>, move_words<kDirection, 32>};
  constexpr std::int64_t kShortestTileCopy = 1024;
  const std::int64_t size = size_of(batch.dtype);
  const std::int64_t bytes = batch.length * size;
  if (batch.indexed_stride == 1 && batch.dense_stride == 1 && bytes < kShortestTileCopy) {
    if (bytes >= 64) return move_words<kDirection, 32, true>(batch);
    return kByWord[std::bit_width(static_cast<std::uint64_t>(bytes)) - 1](batch);
  }
  for_each_offset(batch, size, bytes, [&](std::int64_t at, std::byte* start) {
    const OpdockTile indexed{start, 0, batch.indexed_stride, to_c(batch.dtype)};
    const OpdockTile dense{advanced(batch.dense, at * batch.dense_step, size), 0, batch.dense_stride, indexed.dtype};
    kDirection == Direction::read ? copy_run(indexed, dense, batch.length, batch.hints)
                                  : copy_run(dense, indexed, batch.length, batch.hints);
  });
}

/// Calls `move(batch)` for the slices of `tile`, which `batch` points to: all at once if they are evenly spaced.
template <class Move>
void for_each_slice_batch(const Tiling& tiling, const Tile& tile, Batch& batch, Move move) {
  const Steps dense = tiling.steps(tiling.walk.dense_strides.data());
  batch.length = tile.length;
  batch.dense_step = dense.column;
  batch.dense_stride = dense.slice;
  batch.indexed_stride = tiling.steps(tiling.walk.indexed_strides.data()).slice;
  if (dense.is_packed(tile, dense.column)) return move(batch);
  batch.count = tile.columns;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    move(batch);
    batch.offsets += tile.columns;
    batch.dense += dense.row * size_of(batch.dtype);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
