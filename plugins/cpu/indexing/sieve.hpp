// Picking out of a batch of single elements those that one thread writes.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>

#include "indexing/batch.hpp"
#include "indexing/bitmap.hpp"
#include "indexing/offsets.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

/// Sets a bit for each of the valid `indices` that `share` holds, once `size` has been added to a negative one.
inline void mark_share(const std::int64_t* indices, std::int64_t count, std::int64_t size, Share share,
                       std::uint64_t* words) {
  const hn::CappedTag<std::int64_t, 8> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  const auto low = hn::Set(tag, share.low);
  const auto high = hn::Set(tag, share.low + static_cast<std::int64_t>(share.span));
  for (; count >= kWordBits; count -= kWordBits, indices += kWordBits) {
    std::uint64_t word = 0;
#pragma GCC unroll 16
    for (std::int64_t at = 0; at < kWordBits; at += lanes) {
      const auto given = hn::LoadU(tag, indices + at);
      const auto index = hn::Add(given, hn::And(hn::BroadcastSignBit(given), hn::Set(tag, size)));
      std::uint64_t bits = 0;
      hn::StoreMaskBits(tag, hn::AndNot(hn::Lt(index, low), hn::Lt(index, high)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      word |= bits << at;
    }
    *words++ = word;
  }
  if (count > 0) *words = 0;
  for (std::int64_t at = 0; at < count; ++at) {
    *words |= std::uint64_t{share.holds(indices[at] + (indices[at] < 0 ? size : 0))} << at;
  }
}

/// Calls `write(own)` with the elements of `all`, one row of them, that `share` holds. Only indices say where they go.
template <class Write>
[[gnu::noinline]] void sieve(const Batch& all, Share share, Write write) {
  static constexpr std::int64_t kPiece = 1024;
  struct Buffer {
    alignas(kCacheLineBytes) std::array<std::int64_t, kPiece> indices;
    std::array<std::byte, kPiece * sizeof(std::complex<double>)> elements;
  };
  Buffer staged;
  Buffer kept;
  const std::int64_t size = size_of(all.dtype);
  Batch own = all;
  own.indices = kept.indices.data();
  own.index_steps.column = 1;
  own.dense = kept.elements.data();
  own.dense_steps.column = size;
  for (std::int64_t first = 0; first < all.columns; first += kPiece) {
    const std::int64_t count = std::min(kPiece, all.columns - first);
    const auto adjacent = [&](const void* data, std::int64_t stride, DType dtype, void* buffer) -> const void* {
      const OpdockTile from{advanced(data, first * stride, size_of(dtype)), 0, stride, to_c(dtype)};
      if (stride != 1) copy_run(from, {buffer, 0, 1, from.dtype}, count);
      return stride == 1 ? from.data : buffer;
    };
    const auto* const indices = static_cast<const std::int64_t*>(
        adjacent(all.indices, all.index_steps.column, DType::int64, staged.indices.data()));
    const void* const elements = adjacent(all.dense, all.dense_steps.column / size, all.dtype, staged.elements.data());
    if (all.range != nullptr) check_values(indices, count, *all.range);
    std::array<std::uint64_t, kPiece / kWordBits> words;
    mark_share(indices, count, all.range != nullptr ? all.range->size : 0, share, words.data());
    own.columns = pack_marked<sizeof(std::int64_t)>(indices, words.data(), count, kept.indices.data(), kPiece);
    packer_for(all.dtype)(elements, words.data(), count, kept.elements.data(), kPiece);
    if (own.columns > 0) write(own);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
