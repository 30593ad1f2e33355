// `gather`, `index_select`, `index_static` and `embedding`: reading through indices.
#include <cstdint>
#include <cstdlib>
#include <opdock/args/indexing.hpp>
#include <opdock/args/lookups.hpp>
#include <opdock/families/indexing.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/plugin.hpp>

#include "copy/picker.hpp"
#include "indexing/move.hpp"
#include "indexing/offsets.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {
namespace {

/// Many short rows that have the same indices go by one table. False, with nothing written, for any other batch.
bool read_by_table(const Batch& batch) {
  constexpr std::int64_t kLongestRow = 6 * kVectorBytes;
  const std::int64_t size = size_of(batch.dtype);
  if (batch.index_steps.row != 0 || batch.range == nullptr || batch.indexed_steps.column != 0) return false;
  if (batch.dense_steps.column != size || batch.dense_steps.row != batch.columns * size) return false;
  if (batch.step <= 0 || batch.range->size * batch.step > kLongestRow) return false;
  const auto list_sources = [&](std::int64_t* sources) {
    for (std::int64_t column = 0; column < batch.columns; ++column) {
      const std::int64_t index = batch.indices[column * batch.index_steps.column];
      batch.range->check(index);
      sources[column] = (index < 0 ? index + batch.range->size : index) * batch.step;
    }
  };
  return pick_rows({batch.dense, batch.indexed}, batch.indexed_steps.row, batch.rows, batch.columns, size,
                   list_sources);
}

void read_part(const Tiling& tiling, const Part& part, const Tensor& input, const Tensor& result) {
  const std::uint32_t hints = hints_for(2 * result.numel() * size_of(result.dtype()));
  Batcher batcher(tiling);
  tiling.for_each_tile(part, [&](const Tile& tile) {
    Batch batch = batcher.of(tile, input.raw_data(), input.dtype(), result);
    batch.hints = hints;
    if (tiling.has_slices()) {
      move_slices<Direction::read>(batch);
    } else if (batch.rows < 4 * Picker::kFewestRows || !read_by_table(batch)) {
      move_elements<Direction::read>(batch);
    }
  });
  finish_writes(hints);
}

void read_walk(const IndexedWalk& walk, const Tensor& input, const Tensor& result) {
  const Tiling tiling(walk, size_of(input.dtype()));
  if (walk.count <= kBufferedPositions) {
    read_part(tiling, tiling.whole(), input, result);
    return;
  }
  tiling.share(tiling.dim_to_share(false), [&](const Part& part) { read_part(tiling, part, input, result); });
}

/// Whether it reads many rows of a transposed input that stays in the cache. Vectors transpose narrow elements in less
/// time than it takes to move them singly.
bool is_better_transposed(const IndexedWalk& walk, const Tensor& input) {
  constexpr std::int64_t kShortestRow = 16;
  constexpr std::int64_t kMostBytes = 4 << 20;
  const int last = walk.rank() - 1;
  const std::int64_t size = size_of(input.dtype());
  return walk.count > kBufferedPositions && walk.indices().back().step == 1 &&
         std::abs(walk.indexed_strides[last]) > 1 && walk.repeats_indices(last) && walk.shape[last] >= kShortestRow &&
         size <= kVectorBytes / 8 && input.numel() <= kMostBytes / size && input.numel() / 2 <= walk.count;
}

template <class Args>
void read_from(const Tensor& input, const Args& args, const Tensor& result) {
  const IndexedWalk walk(args, input, result);
  if (is_better_transposed(walk, input)) {
    const Tensor rows = contiguous(input);
    read_walk(IndexedWalk(args, rows, result), rows, result);
  } else {
    read_walk(walk, input, result);
  }
}

template <class Args>
void read_indexed(const Args& args, const Tensor& result) {
  read_from(args.input, args, result);
}

void embed(const args::embedding& args, const Tensor& result) { read_from(args.weight, args, result); }

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  registrar.add_kernel<cpu::indexing::read_indexed<args::gather>>(dtypes::all, options);
  registrar.add_kernel<cpu::indexing::read_indexed<args::index_select>>(dtypes::all, options);
  registrar.add_kernel<cpu::indexing::read_indexed<args::index_static>>(dtypes::all, options);
  registrar.add_kernel<cpu::indexing::embed>(dtypes::all, options);
}
