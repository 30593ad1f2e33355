// The loops that copy elements and slices through indices. They go by size, whatever the dtype.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "copy/copy.hpp"
#include "indexing/follow.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

enum class Direction : std::uint8_t { read, write };

template <Direction Way>
[[gnu::always_inline]] inline void copy_bytes(std::byte* indexed, std::byte* dense, std::size_t bytes) {
  Way == Direction::read ? std::memcpy(dense, indexed, bytes) : std::memcpy(indexed, dense, bytes);
}

template <Direction Way, std::int64_t Size>
void move_sized_elements(const Batch& batch) {
  for_each_element<Size, Way == Direction::write>(
      batch, [](std::byte* indexed, std::byte* dense) { copy_bytes<Way>(indexed, dense, Size); });
}

template <Direction Way>
void move_elements(const Batch& batch) {
  static constexpr std::array kBySize{move_sized_elements<Way, 1>, move_sized_elements<Way, 2>,
                                      move_sized_elements<Way, 4>, move_sized_elements<Way, 8>,
                                      move_sized_elements<Way, 16>};
  kBySize[std::countr_zero(static_cast<std::uint64_t>(size_of(batch.dtype)))](batch);
}

/// Contiguous slices of at least Word bytes, in words of that size, of which the last may overlap the one before.
template <Direction Way, std::int64_t Word, bool Loops = false>
void move_words(const Batch& batch) {
  const std::int64_t last = (batch.length * size_of(batch.dtype)) - Word;
  for_each_slice(batch, [=](std::byte* indexed, std::byte* dense) OPDOCK_INLINED {
    copy_bytes<Way>(indexed, dense, Word);
    for (std::int64_t byte = Word; Loops && byte < last; byte += Word) {
      copy_bytes<Way>(indexed + byte, dense + byte, Word);
    }
    copy_bytes<Way>(indexed + last, dense + last, Word);
  });
}

/// Short slices whose elements lie apart.
template <Direction Way, std::int64_t Size>
void move_spaced(const Batch& batch) {
  const std::int64_t length = batch.length;
  const std::int64_t indexed_step = batch.indexed_steps.slice;
  const std::int64_t dense_step = batch.dense_steps.slice;
  for_each_slice(batch, [=](std::byte* indexed, std::byte* dense) OPDOCK_INLINED {
    for (std::int64_t at = 0; at < length; ++at)
      copy_bytes<Way>(indexed + at * indexed_step, dense + at * dense_step, Size);
  });
}

template <Direction Way>
void move_slices(const Batch& batch) {
  static constexpr std::array kByWord{move_words<Way, 1>, move_words<Way, 2>,  move_words<Way, 4>,
                                      move_words<Way, 8>, move_words<Way, 16>, move_words<Way, 32>};
  static constexpr std::array kSpacedBySize{move_spaced<Way, 1>, move_spaced<Way, 2>, move_spaced<Way, 4>,
                                            move_spaced<Way, 8>, move_spaced<Way, 16>};
  constexpr std::int64_t kShortestTileCopy = 1024;
  constexpr std::int64_t kMostSpaced = 32;
  const std::int64_t size = size_of(batch.dtype);
  const std::int64_t bytes = batch.length * size;
  if (batch.indexed_steps.slice == size && batch.dense_steps.slice == size && bytes < kShortestTileCopy) {
    if (bytes >= 64) return move_words<Way, 32, true>(batch);
    return kByWord[std::bit_width(static_cast<std::uint64_t>(bytes)) - 1](batch);
  }
  if (batch.length <= kMostSpaced) return kSpacedBySize[std::countr_zero(static_cast<std::uint64_t>(size))](batch);
  const std::int64_t indexed_stride = batch.indexed_steps.slice / size;
  const std::int64_t dense_stride = batch.dense_steps.slice / size;
  follow<Access::far, 0>(batch, [&](std::byte* indexed_start, std::byte* dense_start) {
    const OpdockTile indexed{indexed_start, 0, indexed_stride, to_c(batch.dtype)};
    const OpdockTile dense{dense_start, 0, dense_stride, indexed.dtype};
    Way == Direction::read ? copy_run(indexed, dense, batch.length, batch.hints)
                           : copy_run(dense, indexed, batch.length, batch.hints);
  });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
