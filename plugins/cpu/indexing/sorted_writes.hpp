// Combining a few writes into a large target of a half type, in float32, without widening what they do not touch.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "indexing/write.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

inline bool pays_to_sort(const IndexedWalk& walk, const Tensor& target) {
  // Widening this many elements takes as long as sorting one write.
  constexpr std::int64_t kSortingCost = 96;
  return walk.count / Tiling(walk, size_of(target.dtype())).slice_length() * kSortingCost < target.numel();
}

/// The slices that one write joins.
struct Write {
  std::byte* indexed;
  std::byte* dense;
};

inline std::vector<Write> sorted_writes(const Tiling& tiling, const Tensor& source, const Tensor& target) {
  std::vector<Write> writes;
  writes.reserve(tiling.walk.count / tiling.slice_length());
  Batcher batcher(tiling);
  tiling.for_each_tile(tiling.whole(), [&](const Tile& tile) {
    follow<Access::far, 0>(batcher.of(tile, target.raw_data(), target.dtype(), source),
                           [&](std::byte* indexed, std::byte* dense) { writes.push_back({indexed, dense}); });
  });
  std::ranges::stable_sort(writes, std::less<>(), &Write::indexed);
  return writes;
}

/// So many elements of a slice are widened at a time.
inline constexpr std::int64_t kWidened = 2048;

/// Makes the writes at the start of `writes` that go to one slice, to `length` <= kWidened of its elements from `at`
/// on.
inline void write_run(const Tiling& tiling, const Source& source, std::span<const Write> writes, std::int64_t at,
                      std::int64_t length) {
  alignas(kCacheLineBytes) std::array<float, kWidened> totals;
  alignas(kCacheLineBytes) std::array<float, kWidened> values;
  const std::int64_t zero = 0;
  Batch batch{};
  batch.indices = &zero;
  batch.indexed = reinterpret_cast<std::byte*>(totals.data());
  batch.dense = reinterpret_cast<std::byte*>(values.data());
  batch.indexed_steps.slice = batch.dense_steps.slice = sizeof(float);
  batch.rows = batch.columns = 1;
  batch.length = length;
  batch.dtype = DType::float32;
  const auto piece_of = [&](std::byte* slice, const Dims& strides) {
    const std::int64_t stride = tiling.steps(strides.data()).slice;
    const DType dtype = source.tensor.dtype();
    return OpdockTile{advanced(slice, at * stride, size_of(dtype)), 0, stride, to_c(dtype)};
  };
  const OpdockTile piece = piece_of(writes[0].indexed, tiling.walk.indexed_strides);
  copy_run(piece, run_at(totals.data()), length);
  for (const Write& write : writes) {
    if (write.indexed != writes[0].indexed) break;
    copy_run(piece_of(write.dense, tiling.walk.dense_strides), run_at(values.data()), length);
    source.writer.slices(batch, source.alpha);
  }
  copy_run(run_at(totals.data()), piece, length);
}

inline void write_in_order(const IndexedWalk& walk, const Source& source, const Tensor& target) {
  const Tiling tiling(walk, size_of(target.dtype()));
  const std::vector<Write> writes = sorted_writes(tiling, source.tensor, target);
  const std::int64_t length = tiling.slice_length();
  parallel_for(std::ssize(writes), grain_for((8 * length) + 1024), [&](std::int64_t begin, std::int64_t end) {
    for (; begin < end; ++begin) {
      if (begin > 0 && writes[begin - 1].indexed == writes[begin].indexed) continue;
      for (std::int64_t at = 0; at < length; at += kWidened) {
        write_run(tiling, source, std::span(writes).subspan(begin), at, std::min(kWidened, length - at));
      }
    }
  });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
