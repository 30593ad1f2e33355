// An input of a small walk as a single tile. One copy then makes it a run, and the walk needs no Tiling.
#pragma once

#include <opdock/plugin.h>

#include <cstdint>
#include <opdock/tensor.hpp>
#include <optional>

namespace opdock::core {

struct WholeTile {
  /// `input`, broadcast to `shape` and taken in row-major order. Nothing if it does not broadcast to that, or if it
  /// takes more than rows and columns.
  static std::optional<WholeTile> of(const OpdockTensor& input, IntSpan shape) {
    const int missing = shape.rank() - input.ndim;
    if (missing < 0) return std::nullopt;
    WholeTile tile{.dtype = input.dtype};
    for (int dim = shape.rank() - 1; dim >= 0; --dim) {
      const std::int64_t size = dim < missing ? 1 : input.shape[dim - missing];
      if (size != 1 && size != shape[dim]) return std::nullopt;
      if (shape[dim] != 1 && !tile.extend(shape[dim], size == 1 ? 0 : input.strides[dim - missing])) return std::nullopt;
    }
    return tile;
  }

  /// Packs the tile that starts at `first` into `run`.
  void gather(OpdockTileCopyFn copy, const void* first, void* run, DType run_dtype) const {
    const OpdockTile from{const_cast<void*>(first), row_stride, column_stride, dtype};
    const OpdockTile to{run, columns, 1, to_c(run_dtype)};
    copy(&from, &to, rows, columns, 0);
  }

  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;
  OpdockDType dtype = 0;

 private:
  /// Adds a dimension outside those that it has.
  bool extend(std::int64_t size, std::int64_t stride) {
    if (columns == 1) column_stride = stride;
    if (rows == 1 && stride == columns * column_stride) {
      columns *= size;
      return true;
    }
    if (rows == 1) row_stride = stride;
    const bool continues = stride == rows * row_stride;
    rows *= size;
    return continues;
  }
};

}  // namespace opdock::core
