// `gather`, `index_select` and `index_static`: reading through indices.
#include <array>
#include <cstddef>
#include <opdock/args/indexing.hpp>
#include <opdock/indexing.hpp>
#include <opdock/plugin.hpp>

#include "indexing/move.hpp"
#include "indexing/offsets.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {
namespace {

void read_part(const Tiling& tiling, const Part& part, const Tensor& input, const Tensor& result) {
  const IndexedWalk& walk = tiling.walk;
  const std::int64_t size = size_of(input.dtype());
  const Steps steps = tiling.steps(walk.dense_strides.data());
  const std::uint32_t hints = hints_for(2 * result.numel() * size);
  TileOffsets offsets(tiling);
  tiling.for_each_tile(part, [&](const Tile& tile) {
    Batch batch{.indexed = advanced(input.raw_data(), tiling.offset(tile, walk.indexed_strides.data()), size),
                .offsets = offsets.of(tile),
                .dense = advanced(result.raw_data(), tiling.offset(tile, walk.dense_strides.data()), size),
                .count = tile.count(),
                .dtype = input.dtype(),
                .prefetches = tiling.misses_cache(),
                .hints = hints};
    if (tiling.has_slices()) return for_each_slice_batch(tiling, tile, batch, move_slices<Direction::read>);
    if (steps.is_packed(tile)) return move_elements<Direction::read>(batch);
    alignas(kCacheLineBytes) std::array<std::byte, kTileSize * sizeof(std::complex<double>)> buffer;
    const OpdockTile to{batch.dense, steps.row, steps.column, to_c(batch.dtype)};
    const OpdockTile from{buffer.data(), tile.columns, 1, to.dtype};
    if (tiling.has_strips()) prefetch_below(to, tile.rows, tile.columns);
    batch.dense = buffer.data();
    move_elements<Direction::read>(batch);
    copy_tile(&from, &to, tile.rows, tile.columns, 0);
  });
  finish_writes(hints);
}

void read_walk(const IndexedWalk& walk, const Tensor& input, const Tensor& result) {
  const Tiling tiling(walk, size_of(input.dtype()));
  if (walk.count <= kTileSize) return read_part(tiling, tiling.whole(), input, result);
  tiling.share(tiling.dim_to_share(false), [&](const Part& part) { read_part(tiling, part, input, result); });
}

template <class Args>
void read_indexed(const Args& args, const Tensor& result) {
  read_walk(IndexedWalk(args, args.input, result), args.input, result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = OPDOCK_TAKES_STRIDED_ARGS | OPDOCK_TAKES_NEGATIVE_STRIDES};
  registrar.add_kernel<cpu::indexing::read_indexed<args::gather>>(dtypes::all, options);
  registrar.add_kernel<cpu::indexing::read_indexed<args::index_select>>(dtypes::all, options);
  registrar.add_kernel<cpu::indexing::read_indexed<args::index_static>>(dtypes::all, options);
}
