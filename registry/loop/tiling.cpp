#include "loop/tiling.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "support/machine.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

/// Tiles are cut at multiples of this many elements, so that each tile of an aligned output is aligned.
constexpr std::int64_t kColumnUnit = 64;
/// Shorter rows are packed end to end rather than given a call each. The first limit holds if that takes more copying.
constexpr std::int64_t kShortestPaddedRow = 64;
constexpr std::int64_t kShortestRow = 256;
/// Per buffered operand, so that all of them stay in the first-level cache.
constexpr std::int64_t kBufferBytes = 4 << 10;
/// Inputs that are gathered from main memory take long turns, as the prefetcher starts afresh at each change.
constexpr std::int64_t kTurnBytes = 16 << 10;
/// A transposed tile is wide enough for the prefetcher and deep enough to use whole cache lines. From main memory, runs
/// must be longer, and both of these are kFarScale times as large.
constexpr std::int64_t kTransposedColumns = 128;
constexpr std::int64_t kTransposedBytes = 64 << 10;
constexpr std::int64_t kFarScale = 4;
constexpr std::int64_t kUnbufferedElements = 64 << 10;
/// Enough tiles that an odd one out costs little.
constexpr std::int64_t kTilesPerThread = 8;

}  // namespace

Tiling::Tiling(const Tensor& output) { add_output(output); }

void Tiling::add_output(const Tensor& output) {
  add_input(Value(output));
  ++output_count_;
}

void Tiling::add_input(const OpdockValue& input) {
  const OpdockTile run = as_run(input);
  origins_[operand_count_++] = {.data = static_cast<std::byte*>(run.data),
                                .dtype = run.dtype,
                                .tensor = input.kind == OPDOCK_VALUE_TENSOR ? input.as.tensor : nullptr};
}

void Tiling::simplify() {
  const OpdockTensor& output = *origins_[0].tensor;
  for (const std::int64_t dim : innermost_first(output)) {
    if (output.shape[dim] == 1) continue;
    Strides strides;
    for (int operand = 0; operand < operand_count_; ++operand) {
      strides[operand] = broadcast_stride(origins_[operand].tensor, output.ndim - dim);
    }
    append_dim(output.shape[dim], strides);
  }
  if (rank_ > 1) pair_transposed_dim();
  for (; rank_ < 2; ++rank_) {
    sizes_[rank_] = 1;
    strides_[rank_].fill(1);
  }
  by_row_ = sizes_[1] == 1 || sizes_[0] >= kShortestRow || (sizes_[0] >= kShortestPaddedRow && has_padded_rows());
}

void Tiling::append_dim(std::int64_t size, const Strides& strides) {
  bool continues_last = rank_ > 0;
  for (int operand = 0; continues_last && operand < operand_count_; ++operand) {
    continues_last = strides[operand] == strides_[rank_ - 1][operand] * sizes_[rank_ - 1];
  }
  if (continues_last) {
    sizes_[rank_ - 1] *= size;
    return;
  }
  sizes_[rank_] = size;
  for (int operand = 0; operand < operand_count_; ++operand) strides_[rank_][operand] = strides[operand];
  ++rank_;
}

/// If an operand's elements lie closest along some other dimension than the first's, that becomes the rows.
void Tiling::pair_transposed_dim() {
  for (int operand = 1; operand < operand_count_ && !transposed_; ++operand) {
    int closest = 0;
    for (int dim = 1; dim < rank_; ++dim) {
      const std::int64_t stride = std::abs(strides_[dim][operand]);
      if (stride != 0 && stride < std::abs(strides_[closest][operand])) closest = dim;
    }
    if (closest == 0) continue;
    std::swap(sizes_[1], sizes_[closest]);
    std::swap(strides_[1], strides_[closest]);
    transposed_ = true;
  }
}

bool Tiling::has_padded_rows() const {
  for (int operand = 0; operand < operand_count_; ++operand) {
    const std::int64_t row_stride = strides_[1][operand];
    if (strides_[0][operand] == 1 && row_stride != 0 && row_stride != sizes_[0]) return true;
  }
  return false;
}

bool Tiling::is_dense(int operand) const {
  return strides_[0][operand] == 1 && (by_row_ || strides_[1][operand] == sizes_[0]);
}

void Tiling::cut(std::int64_t buffered_bytes, int gathered_inputs, std::int64_t work_per_element) {
  const std::int64_t numel = origins_[0].tensor->numel;
  const bool threaded = wants_threads(numel, work_per_element);
  std::int64_t budget = kUnbufferedElements;
  const bool far = threaded && exceeds_cache();
  if (buffered_bytes > 0) {
    budget = std::max((far && gathered_inputs > 1 ? kTurnBytes : kBufferBytes) / buffered_bytes, kColumnUnit);
  }
  // A row that is broadcast is gathered only once if a tile holds all of it.
  if (sizes_[0] <= 2 * budget) budget = std::max(budget, sizes_[0]);
  const std::int64_t scale = far ? kFarScale : 1;
  if (transposed_) budget = scale * kTransposedBytes / std::max(buffered_bytes, size_of(dtype(0)));
  const std::int64_t share = threaded ? divide_up(numel, kTilesPerThread * thread_count()) : numel;

  if (sizes_[0] * sizes_[1] <= std::min(budget, share)) {
    tile_columns_ = sizes_[0];
    tile_rows_ = sizes_[1];
  } else {
    // The budget is rounded down and the share up, which leaves no small tile over to unbalance the threads.
    const std::int64_t widest = transposed_ ? std::max(std::min(budget, share) / sizes_[1], scale * kTransposedColumns)
                                            : std::min(budget, share);
    const std::int64_t units = widest == share ? divide_up(widest, kColumnUnit) : widest / kColumnUnit;
    tile_columns_ = sizes_[0] <= widest || !by_row_ ? sizes_[0] : std::min(sizes_[0], units * kColumnUnit);
    tile_rows_ =
        std::clamp<std::int64_t>(std::min(budget / tile_columns_, divide_up(share, tile_columns_)), 1, sizes_[1]);
    tile_count_ = divide_up(sizes_[0], tile_columns_) * divide_up(sizes_[1], tile_rows_);
  }
  for (int dim = 2; dim < rank_; ++dim) tile_count_ *= sizes_[dim];
  const std::int64_t useful_threads =
      threaded ? numel / std::max<std::int64_t>(kWorkPerThread / work_per_element, 1) : 1;
  tiles_per_thread_ = threaded ? std::max<std::int64_t>(tile_count_ / useful_threads, 1) : tile_count_;
}

bool Tiling::exceeds_cache() const {
  std::int64_t bytes = 0;
  for (int operand = 0; operand < operand_count_; ++operand) {
    if (const OpdockTensor* tensor = origins_[operand].tensor) bytes += tensor->numel * size_of(dtype(operand));
  }
  return bytes > last_level_cache_bytes();
}

std::uint32_t Tiling::hints() const {
  if (tile_count_ == 1) return 0;
  for (int output = 0; output < output_count_; ++output) {
    for (int input = output_count_; input < operand_count_; ++input) {
      if (origins_[input].data == origins_[output].data) return 0;
    }
  }
  return exceeds_cache() ? OPDOCK_HINT_STREAM : 0;
}

void Tiling::seek(Position& position, std::int64_t tile) const {
  for (int dim = 0; dim < rank_; ++dim) {
    position[dim] = 0;
    if (tile == 0) continue;
    const std::int64_t tiles_across = divide_up(sizes_[dim], step(dim));
    position[dim] = tile % tiles_across * step(dim);
    tile /= tiles_across;
  }
}

void Tiling::advance(Position& position) const {
  for (int dim = 0; dim < rank_; ++dim) {
    position[dim] += step(dim);
    if (position[dim] < sizes_[dim]) return;
    position[dim] = 0;
  }
}

void Tiling::locate(const Position& position, Tiles& tiles) const {
  for (int operand = 0; operand < operand_count_; ++operand) {
    std::int64_t offset = 0;
    for (int dim = 0; dim < rank_; ++dim) offset += position[dim] * strides_[dim][operand];
    tiles[operand] = {.data = origins_[operand].data + (offset * size_of(dtype(operand))),
                      .row_stride = strides_[1][operand],
                      .column_stride = strides_[0][operand],
                      .dtype = origins_[operand].dtype};
  }
}

}  // namespace opdock::core
