// The one walk behind every pool. It cuts the result into tiles, shares those among threads, and passes any tile that
// is of another dtype, or lies the wrong way for its method, through a buffer.
#pragma once

#include <opdock/plugin.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/families/pooling.hpp>

namespace opdock::cpu {

/// One number for the planes, and then one for each axis.
using PoolDims = std::array<std::int64_t, 1 + kMaxWindowRank>;

/// Elements by their plane within a tile, and their position within the whole plane.
struct PoolBox {
  void* data = nullptr;
  DType dtype = DType::int64;
  std::int64_t offset = 0;
  PoolDims strides{};

  std::int64_t offset_of(const PoolDims& at) const {
    return offset + at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2] + at[3] * strides[3];
  }
  template <class T>
  T* at(std::int64_t plane, std::int64_t in_first_plane) const {
    return static_cast<T*>(data) + plane * strides[0] + in_first_plane;
  }
};

/// A tile's row of windows along the last axis. Its offsets are those in the tile's first plane.
struct PoolRow {
  std::int64_t input;  ///< of the first cell in the tile's first column
  std::int64_t values, indices;
  std::int64_t first;          ///< the index of its first cell in column 0
  std::int64_t layers, lines;  ///< the cells of a window along the other axes
  std::int64_t weight;
};

struct PoolTile {
  const Pooling& pooling;
  std::int64_t planes;
  std::array<WindowRange, kMaxWindowRank> windows;
  WindowRange columns;  ///< the cells of the last axis that those reach
  PoolBox input, values, indices;
  PoolBox samples;  ///< with each axis's place among a plane's samples for its stride

  /// Whether each plane has windows of its own.
  bool is_fractional() const { return samples.data != nullptr; }

  [[gnu::always_inline]] PoolCells cells(int axis, std::int64_t plane, std::int64_t window) const {
    const PoolAxis& along = pooling.axes[axis];
    if (along.placement != Placement::fractional) return along.cells(window);
    const std::int64_t at = samples.offset + plane * samples.strides[0] + samples.strides[1 + axis];
    return samples.dtype == DType::float64 ? along.cells(window, static_cast<const double*>(samples.data)[at])
                                           : along.cells(window, static_cast<const float*>(samples.data)[at]);
  }

  std::int64_t flat_index(std::int64_t depth, std::int64_t row, std::int64_t column) const {
    return (depth * pooling.axes[1].size + row) * pooling.axes[2].size + column;
  }

  /// Calls `visit(row)` for each PoolRow of the windows that `plane` has.
  template <class Visit>
  [[gnu::always_inline]] void for_each_row(std::int64_t plane, Visit visit) const {
    for (std::int64_t layer = windows[0].begin; layer < windows[0].end; ++layer) {
      const PoolCells depth = cells(0, plane, layer);
      for (std::int64_t line = windows[1].begin; line < windows[1].end; ++line) {
        const PoolCells rows = cells(1, plane, line);
        const PoolDims window{0, layer, line, windows[2].begin};
        visit(PoolRow{.input = input.offset_of({0, depth.first, rows.first, columns.begin}),
                      .values = values.offset_of(window),
                      .indices = indices.offset_of(window),
                      .first = flat_index(depth.first, rows.first, 0),
                      .layers = depth.count,
                      .lines = rows.count,
                      .weight = depth.weight * rows.weight});
      }
    }
  }
};

/// One pool in one dtype, by four methods.
struct Pooler {
  using Method = void (*)(const PoolTile&);

  DType dtype;
  DType across_dtype;  ///< that method also reads and writes the half types
  std::int64_t lanes;
  Method singly;  ///< for any strides
  Method across;  ///< for adjacent planes that have the same windows
  Method along;   ///< for adjacent columns, where `can_slide_along`
  Method lines;   ///< for adjacent columns, where `can_slide_in_place`
  OpdockTileCopyFn copy;
};

/// Sums are taken in runs of this many cells, of which a window has at most as many again.
inline constexpr std::int64_t kPoolRun = 256;

/// Rows are held with their padding and found by 32-bit positions, and every window must have a cell.
inline bool can_slide_along(const Pooling& pooling) {
  const PoolAxis& last = pooling.axes[2];
  return last.size < (1 << 28) && last.span() / 4 <= last.size && !pooling.may_miss_cells();
}

/// Whether `Pooler::along` can load the cells under one tap of adjacent windows, instead of gathering them.
constexpr bool has_close_windows(const PoolAxis& axis) {
  return axis.placement == Placement::regular && axis.stride <= 2;
}

/// Whether each window lies in one row, and is close to the next.
constexpr bool can_slide_in_place(const Pooling& pooling) {
  const PoolAxis& last = pooling.axes[2];
  return pooling.axes[0].kernel == 1 && pooling.axes[1].kernel == 1 && last.kernel > 1 && has_close_windows(last);
}

/// The tensors have any strides, and `indices` and `samples` may be undefined. The method and the tiles follow from
/// shapes and strides, and never from the threads.
void pool(const Pooler& pooler, const Pooling& pooling, const Tensor& input, const Tensor& values,
          const Tensor& indices, const Tensor& samples);

}  // namespace opdock::cpu
