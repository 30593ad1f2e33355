// Walks several tensors that broadcast to one shape together, as runs of adjacent elements of the type that they
// compute in. It is for kernels that do more than map their operands to one result, which the core's loop serves.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <opdock/gpu/layout.hpp>

#include "batch.hpp"
#include "copy/copy.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

enum class Use : std::uint8_t { read, written, updated };

struct Walked {
  const Tensor* tensor;  ///< its runs are null if this is
  Use use = Use::read;
};

/// The tiles follow from the shapes, strides and dtypes alone.
template <class T, std::size_t Count>
class Lockstep {
 public:
  using Runs = std::array<T*, Count>;

  /// `shape` is not empty. A tile has about `elements`, and `hints` are for the tensors that are only written.
  Lockstep(IntSpan shape, const std::array<Walked, Count>& walked, std::int64_t elements, std::uint32_t hints = 0)
      : walked_(walked), hints_(hints) {
    const std::int64_t count = count_elements(shape);
    columns_.size = count;
    columns_.strides.fill(1);
    const bool plain = std::ranges::all_of(walked, [&](const Walked& each) {
      return each.tensor == nullptr || (each.tensor->is_contiguous() && each.tensor->numel() == count);
    });
    if (!plain) find_rows_and_columns(shape);
    size_tiles(elements);
  }

  std::int64_t tiles() const { return rest_.count() * down_ * across_; }

  /// Calls `visit(tile, runs, length)` for each run of the tiles from `begin` to `end`, in order.
  template <class Visit>
  void walk(std::int64_t begin, std::int64_t end, Visit visit) const {
    const Tensor scratch = buffered_ != 0 ? Tensor::allocate({Count, buffer_stride()}, dtype_of<T>) : Tensor();
    for (std::int64_t number = begin; number < end; ++number) {
      Tile tile = locate(number);
      if (buffered_ != 0) fill_buffers(tile, scratch.data<T>());
      const std::int64_t length = by_row_ ? tile.columns : tile.rows * tile.columns;
      for (std::int64_t row = 0; row < (by_row_ ? tile.rows : 1); ++row) {
        Runs runs;
        for (std::size_t k = 0; k < Count; ++k)
          runs[k] = static_cast<T*>(tile.held[k].data) + row * tile.held[k].row_stride;
        visit(number, runs, length);
      }
      if (buffered_ != 0) empty_buffers(tile);
    }
    finish_writes(hints_);
  }

 private:
  using Dim = gpu::Layout<Count>::Dim;
  struct Tile {
    std::int64_t rows;
    std::int64_t columns;
    std::array<OpdockTile, Count> stored;
    std::array<OpdockTile, Count> held;
  };

  /// The buffers of a tile stay in the first-level cache, unless it must be this deep to use whole cache lines.
  static constexpr std::int64_t kBuffered = (4 << 10) / sizeof(T);
  static constexpr std::int64_t kTransposedSide = 128;
  /// Shorter rows are packed end to end.
  static constexpr std::int64_t kShortestRow = 64;

  /// The first of the largest set of tensors whose elements are adjacent along one dimension. The others need buffers.
  static std::size_t most_followed(const gpu::Layout<Count>& layout) {
    std::size_t leader = 0;
    std::int64_t most = 1;
    for (int dim = 0; dim < layout.rank(); ++dim) {
      const auto& strides = layout[dim].strides;
      const std::int64_t adjacent = std::ranges::count(strides, 1);
      if (adjacent < most || (adjacent == most && strides[0] != 1)) continue;
      most = adjacent;
      leader = std::ranges::find(strides, 1) - strides.begin();
    }
    return leader;
  }

  [[gnu::noinline]] void find_rows_and_columns(IntSpan shape) {
    std::array<Dims, Count> strides;
    std::array<IntSpan, Count> spans;
    for (std::size_t k = 0; k < Count; ++k) {
      if (walked_[k].tensor != nullptr) spans[k] = strides[k] = broadcast_strides(*walked_[k].tensor, shape);
    }
    gpu::Layout<Count> layout(shape, spans);
    const std::size_t leader = most_followed(layout);
    // A broadcast dimension must not pass for its innermost.
    if (std::ranges::count(strides[leader], 0) == 0) layout.sort_by(leader);
    columns_ = layout.take_last();
    int row_dim = layout.rank() - 1;
    for (int dim = 0; dim < layout.rank(); ++dim) {
      for (std::size_t k = 0; k < Count; ++k) {
        if (layout[dim].strides[k] != 1 || std::abs(columns_.strides[k]) <= 1) continue;
        row_dim = dim;
        transposed_ = true;
      }
    }
    if (row_dim >= 0) rows_ = layout.take(row_dim);
    for (int dim = layout.rank() - 1; dim >= 0; --dim) rest_.add(layout[dim].size, layout[dim].strides);
  }

  void size_tiles(std::int64_t elements) {
    by_row_ = columns_.size >= kShortestRow || rows_.size == 1;
    for (std::size_t k = 0; k < Count; ++k) {
      const auto [tensor, use] = walked_[k];
      const bool in_place =
          tensor == nullptr || (tensor->dtype() == dtype_of<T> && columns_.strides[k] == 1 &&
                                (by_row_ || rows_.strides[k] == columns_.size) && (use != Use::written || hints_ == 0));
      if (!in_place) buffered_ |= 1U << k;
    }
    if (buffered_ != 0) elements = transposed_ ? kTransposedSide * kTransposedSide : std::min(elements, kBuffered);
    width_ = std::min(columns_.size, transposed_ ? elements / std::min(rows_.size, kTransposedSide) : elements);
    height_ = rows_.size == 1 ? 1 : std::min(rows_.size, elements / width_);
    across_ = width_ == columns_.size ? 1 : divide_up(columns_.size, width_);
    down_ = height_ == rows_.size ? 1 : divide_up(rows_.size, height_);
  }

  /// With a gap, so that the buffers do not meet in the same sets of the cache.
  std::int64_t buffer_stride() const { return (divide_up(width_ * height_, kCacheLineBytes) + 1) * kCacheLineBytes; }

  Tile locate(std::int64_t number) const {
    const std::int64_t band = number < across_ ? 0 : number / across_;
    const std::int64_t slab = band < down_ ? 0 : band / down_;
    const std::int64_t column = (number - band * across_) * width_;
    const std::int64_t row = (band - slab * down_) * height_;
    const auto offsets = rest_.offsets(slab);
    Tile tile;
    tile.rows = std::min(height_, rows_.size - row);
    tile.columns = std::min(width_, columns_.size - column);
    for (std::size_t k = 0; k < Count; ++k) {
      OpdockTile stored{};
      if (walked_[k].tensor != nullptr) {
        stored = run_at(*walked_[k].tensor, offsets[k] + row * rows_.strides[k] + column * columns_.strides[k]);
        stored.row_stride = rows_.strides[k];
        stored.column_stride = columns_.strides[k];
      }
      tile.held[k] = tile.stored[k] = stored;
    }
    return tile;
  }

  void fill_buffers(Tile& tile, T* scratch) const {
    for (std::size_t k = 0; k < Count; ++k) {
      if ((buffered_ >> k & 1) == 0) continue;
      tile.held[k] = {scratch + k * buffer_stride(), tile.columns, 1, to_c(dtype_of<T>)};
      if (walked_[k].use != Use::written) copy_tile(&tile.stored[k], &tile.held[k], tile.rows, tile.columns, 0);
    }
  }

  void empty_buffers(const Tile& tile) const {
    for (std::size_t k = 0; k < Count; ++k) {
      if ((buffered_ >> k & 1) == 0 || walked_[k].use == Use::read) continue;
      copy_tile(&tile.held[k], &tile.stored[k], tile.rows, tile.columns, hints_);
    }
  }

  std::array<Walked, Count> walked_;
  std::uint32_t hints_;
  std::uint32_t buffered_ = 0;  ///< a bit for each tensor
  bool transposed_ = false;
  bool by_row_;
  Dim columns_;
  Dim rows_{1, {}};
  Batch<Count> rest_;
  std::int64_t width_;
  std::int64_t height_;
  std::int64_t across_;
  std::int64_t down_;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
