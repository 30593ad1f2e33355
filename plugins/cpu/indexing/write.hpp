// Writing through indices. Each element of the target belongs to one thread, which meets its writes in their order.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/indexing.hpp>

#include "indexing/combine.hpp"
#include "indexing/offsets.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

/// What is written, and how.
struct Source {
  const Tensor& tensor;
  Writer writer;
  Scalar alpha;
};

/// Where it goes. If the target is shared, only the writes at offsets in [low, high) are made.
struct Target {
  bool is_shared() const { return low < high; }

  void* data;
  DType dtype;
  std::int64_t first = 0;  ///< the offset of the element at `data`
  std::int64_t low = 0;
  std::int64_t high = 0;
};

class PartWriter {
 public:
  PartWriter(const Tiling& tiling, const Source& source) : offsets_(tiling), tiling_(tiling), source_(source) {}

  [[gnu::noinline]] void write(const Part& part, const Target& target) {
    tiling_.for_each_tile(part, [&](const Tile& tile) { write_tile(tile, target); });
  }

 private:
  using Buffer = std::array<std::byte, kTileSize * sizeof(std::complex<double>)>;

  void write_tile(const Tile& tile, const Target& target) {
    const IndexedWalk& walk = tiling_.walk;
    const Tensor& source = source_.tensor;
    const std::int64_t origin = tiling_.offset(tile, walk.indexed_strides.data());
    Batch batch{.indexed = advanced(target.data, origin - target.first, size_of(target.dtype)),
                .offsets = offsets_.of(tile),
                .dense = advanced(source.raw_data(), tiling_.offset(tile, walk.dense_strides.data()),
                                  size_of(source.dtype())),
                .count = tile.count(),
                .dtype = target.dtype,
                .prefetches = tiling_.misses_cache()};
    const auto write_batch = [&](const Batch& all) {
      const WriteFn function = tiling_.has_slices() ? source_.writer.slices : source_.writer.elements;
      if (!target.is_shared()) return function(all, source_.alpha);
      write_own(function, all, target.low - origin, target.high - origin);
    };
    if (tiling_.has_slices()) return for_each_slice_batch(tiling_, tile, batch, write_batch);
    const Steps steps = tiling_.steps(walk.dense_strides.data());
    if (!steps.is_packed(tile) || source.dtype() != target.dtype) {
      const OpdockTile from{batch.dense, steps.row, steps.column, to_c(source.dtype())};
      const OpdockTile to{staged_.data(), tile.columns, 1, to_c(target.dtype)};
      copy_tile(&from, &to, tile.rows, tile.columns, 0);
      if (tiling_.has_strips()) prefetch_below(from, tile.rows, tile.columns);
      batch.dense = staged_.data();
    }
    write_batch(batch);
  }

  /// Packs the writes with offsets in [low, high) together, with no branch that could be mispredicted.
  [[gnu::noinline]] void write_own(WriteFn function, const Batch& all, std::int64_t low, std::int64_t high) const {
    const hn::ScalableTag<std::int64_t> tag;
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
    std::array<std::int64_t, kTileSize> offsets;
    std::array<std::int64_t, kTileSize> numbers;
    const std::int64_t* const given = all.offsets;
    std::int64_t kept = 0;
    std::int64_t at = 0;
    for (const std::int64_t count = all.count; at + lanes <= count; at += lanes) {
      const auto offset = hn::LoadU(tag, given + at);
      const auto is_own = hn::AndNot(hn::Lt(offset, hn::Set(tag, low)), hn::Lt(offset, hn::Set(tag, high)));
      hn::CompressStore(hn::Add(hn::Iota(tag, 0), hn::Set(tag, at)), is_own, tag, numbers.data() + kept);
      kept += static_cast<std::int64_t>(hn::CompressStore(offset, is_own, tag, offsets.data() + kept));
    }
    for (; at < all.count; ++at) {
      offsets[kept] = given[at];
      numbers[kept] = at;
      kept += given[at] >= low && given[at] < high ? 1 : 0;
    }
    Batch own = all;
    own.offsets = offsets.data();
    own.count = kept;
    write_numbered(function, own, numbers.data());
  }

  /// `numbers` say which of the elements or slices at `own.dense` go to the offsets.
  void write_numbered(WriteFn function, Batch& own, std::int64_t* numbers) const {
    alignas(kCacheLineBytes) Buffer packed;
    const std::int64_t size = size_of(own.dtype);
    Batch packing{.indexed = own.dense,
                  .offsets = numbers,
                  .dense = packed.data(),
                  .count = own.count,
                  .dtype = own.dtype,
                  .prefetches = false,
                  .length = own.length,
                  .dense_step = own.length,
                  .indexed_stride = own.dense_stride};
    if (!tiling_.has_slices()) {
      move_elements<Direction::read>(packing);
      own.dense = packed.data();
      return function(own, source_.alpha);
    }
    for (std::int64_t at = 0; at < own.count; ++at) numbers[at] *= own.dense_step;
    const std::int64_t fitting = std::ssize(packed) / (own.length * size);
    const bool packs = fitting >= kFewestPacked;
    if (packs) {
      own.dense_step = own.length;
      own.dense_stride = 1;
    }
    for (std::int64_t left = own.count; left > 0; left -= own.count) {
      packing.count = own.count = packs ? std::min(left, fitting) : 1;
      if (packs) move_slices<Direction::read>(packing);
      own.dense = packs ? packed.data() : advanced(packing.indexed, *packing.offsets, size);
      function(own, source_.alpha);
      packing.offsets += own.count;
      own.offsets += own.count;
    }
  }

  /// Longer slices are written one by one from where they are.
  static constexpr std::int64_t kFewestPacked = 32;

  TileOffsets offsets_;
  Buffer staged_;
  const Tiling& tiling_;
  const Source& source_;
};

/// Where no dimension can be shared out, each thread goes through all the indices, and takes those of a range of
/// offsets. That pays only if the writes cost more than the indices.
inline void write_by_ranges(const Tiling& tiling, const Source& source, const Tensor& target) {
  constexpr std::int64_t kLeastBytes = 4 << 20;
  const std::int64_t size = size_of(target.dtype());
  std::int64_t low = 0;
  std::int64_t span = 1;
  for (int dim = 0; dim < target.ndim(); ++dim) {
    const std::int64_t reach = (target.shape()[dim] - 1) * target.strides()[dim];
    low += std::min<std::int64_t>(reach, 0);
    span += std::abs(reach);
  }
  const bool pays = target.numel() * size >= kLeastBytes || tiling.slice_length() * size >= kCacheLineBytes;
  const std::int64_t shares = pays ? std::max<std::int64_t>(tiling.work() / kBytesPerThread, 1) : 1;
  parallel_for(span, std::max<std::int64_t>(span / shares, 1), [&](std::int64_t begin, std::int64_t end) {
    const Target own{.data = target.raw_data(),
                     .dtype = target.dtype(),
                     .low = low + begin,
                     .high = low + (end - begin < span ? end : begin)};
    PartWriter(tiling, source).write(tiling.whole(), own);
  });
}

/// `walk` is over `target`.
inline void write_walk(const IndexedWalk& walk, const Source& source, const Tensor& target) {
  const Tiling tiling(walk, size_of(target.dtype()), source.tensor.dtype() == target.dtype());
  const auto write_part = [&](const Part& part) {
    PartWriter(tiling, source).write(part, {.data = target.raw_data(), .dtype = target.dtype()});
  };
  if (walk.count <= kTileSize) return write_part(tiling.whole());
  const int dim = tiling.dim_to_share(true);
  dim < 0 ? write_by_ranges(tiling, source, target) : tiling.share(dim, write_part);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
