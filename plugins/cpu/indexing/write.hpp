// Writing through indices. Each element of the target belongs to one thread, which meets its writes in their order.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/families/indexing.hpp>

#include "indexing/combine.hpp"
#include "indexing/offsets.hpp"
#include "indexing/sieve.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

/// A target of fewer bytes stays in the cache, where a write of one element costs less than sieving its index.
inline constexpr std::int64_t kLeastSharedTarget = 8 << 20;

/// What is written, and how.
struct Source {
  const Tensor& tensor;
  Writer writer;
  Scalar alpha;
};

/// Where it goes.
struct Target {
  void* data;
  DType dtype;
  std::int64_t first = 0;  ///< the offset of the element at `data`
  Share share{};
};

[[gnu::noinline]] inline void write_part(const Tiling& tiling, const Part& part, const Source& source,
                                         const Target& target) {
  const auto write = [&](const Batch& batch) {
    if (tiling.has_slices()) {
      source.writer.slices(batch, source.alpha);
      return;
    }
    if (target.share.is_whole()) {
      source.writer.elements(batch, source.alpha);
      return;
    }
    sieve(batch, target.share, [&](const Batch& own) { source.writer.elements(own, source.alpha); });
  };
  Batcher batcher(tiling);
  tiling.for_each_tile(part, [&](const Tile& tile) {
    Batch batch = batcher.of(tile, target.data, target.dtype, source.tensor, target.first);
    batch.share = target.share;
    if (source.tensor.dtype() == target.dtype) {
      write(batch);
      return;
    }
    alignas(kCacheLineBytes) std::array<std::byte, kBufferedPositions * sizeof(std::complex<double>)> converted;
    const Steps steps = tiling.steps(tiling.walk.dense_strides.data());
    const OpdockTile from{batch.dense, steps.row, steps.column, to_c(source.tensor.dtype())};
    const OpdockTile to{converted.data(), tile.columns, 1, to_c(target.dtype)};
    copy_tile(&from, &to, tile.rows, tile.columns, 0);
    batch.dense = converted.data();
    batch.dense_steps = {tile.columns * size_of(target.dtype), size_of(target.dtype), 0};
    write(batch);
  });
}

/// Where no dimension can be shared out, each thread goes through all the indices, and follows those within its share
/// of their range. That pays only if the writes cost more than the indices.
inline void write_by_shares(const Tiling& tiling, const Source& source, const Tensor& target) {
  const std::int64_t size = size_of(target.dtype());
  std::int64_t low = 0;
  std::int64_t span = 1;
  for (const IndexedWalk::Index& index : tiling.walk.indices()) {
    const std::int64_t reach = (index.range.size - 1) * (tiling.has_plain_index() ? 1 : index.step);
    low += std::min<std::int64_t>(reach, 0);
    span += std::abs(reach);
  }
  const bool is_large = target.numel() * size >= kLeastSharedTarget;
  const bool pays = tiling.has_slices()
                        ? tiling.misses() == Misses::everywhere || tiling.slice_length() * size >= kCacheLineBytes
                        : is_large && tiling.walk.rank() == 1 && tiling.walk.indexed_strides[0] == 0;
  const std::int64_t shares = pays ? std::max<std::int64_t>(tiling.work() / kBytesPerThread, 1) : 1;
  parallel_for(span, std::max<std::int64_t>(span / shares, 1), [&](std::int64_t begin, std::int64_t end) {
    const Share share = end - begin < span ? Share{low + begin, static_cast<std::uint64_t>(end - begin)} : Share{};
    write_part(tiling, tiling.whole(), source, {.data = target.raw_data(), .dtype = target.dtype(), .share = share});
  });
}

/// `walk` is over `target`.
inline void write_walk(const IndexedWalk& walk, const Source& source, const Tensor& target) {
  const Tiling tiling(walk, size_of(target.dtype()), source.tensor.dtype() != target.dtype());
  const auto write = [&](const Part& part) {
    write_part(tiling, part, source, {.data = target.raw_data(), .dtype = target.dtype()});
  };
  if (walk.count <= kBufferedPositions) {
    write(tiling.whole());
    return;
  }
  const int dim = tiling.dim_to_share(true);
  dim < 0 ? write_by_shares(tiling, source, target) : tiling.share(dim, write);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
