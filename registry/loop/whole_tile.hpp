// An input of a small walk as a single tile. One copy then makes it a run, and the walk needs no Tiling.
#pragma once

#include <opdock/plugin.h>

#include <cstdint>
#include <opdock/tensor.hpp>
#include <optional>

namespace opdock::core {

/// Up to this many elements, tiling costs more than the arithmetic.
inline constexpr std::int64_t kTinyElements = 512;

/// By default, one run.
struct WholeTile {
  /// `input`, broadcast to `shape` and taken in row-major order. Nothing if it does not broadcast to that, or if it
  /// takes more than rows and columns.
  static std::optional<WholeTile> of(const OpdockTensor& input, IntSpan shape) {
    const int missing = shape.rank() - input.ndim;
    if (missing < 0) return std::nullopt;
    WholeTile tile;
    std::int64_t columns = 1;
    for (int dim = shape.rank() - 1; dim >= 0; --dim) {
      const std::int64_t size = dim < missing ? 1 : input.shape[dim - missing];
      if (size != 1 && size != shape[dim]) return std::nullopt;
      if (shape[dim] == 1) continue;
      const std::int64_t stride = size == 1 ? 0 : input.strides[dim - missing];
      if (columns == 1) tile.column_stride = stride;
      if (tile.rows == 1 && stride == columns * tile.column_stride) {
        columns *= shape[dim];
        continue;
      }
      if (tile.rows == 1) tile.row_stride = stride;
      if (stride != tile.rows * tile.row_stride) return std::nullopt;
      tile.rows *= shape[dim];
    }
    return tile;
  }

  /// Packs the `count` elements of the tile that starts at `first` into `run`.
  void gather(OpdockTileCopyFn copy, void* first, DType dtype, void* run, DType run_dtype, std::int64_t count,
              std::uint32_t hints = 0) const {
    const std::int64_t columns = rows == 1 ? count : count / rows;
    const OpdockTile from{first, row_stride, column_stride, to_c(dtype)};
    const OpdockTile to{run, columns, 1, to_c(run_dtype)};
    copy(&from, &to, rows, columns, hints);
  }

  std::int64_t rows = 1;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;
};

}  // namespace opdock::core
