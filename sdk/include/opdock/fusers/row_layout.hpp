// A tensor of any strides as rows and columns, for fusers that finish a result a tile at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/tensor.hpp>

namespace opdock {

/// Some rows and columns.
struct RowTile {
  std::int64_t row, column;  ///< the first
  std::int64_t rows, columns;
};

/// One dimension gives the columns, and the others number the rows, the last fastest.
class RowLayout {
 public:
  /// Of a number.
  RowLayout() = default;

  /// Of a tensor that is broadcast to `shape`.
  RowLayout(const Tensor& tensor, IntSpan shape, int column_dim) {
    for (int dim = shape.rank() - 1, own = tensor.ndim() - 1; dim >= 0; --dim, --own) {
      const std::int64_t stride = own >= 0 && tensor.shape()[own] > 1 ? tensor.strides()[own] : 0;
      if (dim == column_dim) {
        column_stride_ = shape[dim] > 1 ? stride : 1;
      } else if (rank_ > 0 && stride == strides_[rank_ - 1] * sizes_[rank_ - 1]) {
        sizes_[rank_ - 1] *= shape[dim];
      } else if (shape[dim] > 1) {
        sizes_[rank_] = shape[dim];
        strides_[rank_++] = stride;
      }
    }
  }

  /// Of a matrix whose rows are contiguous.
  RowLayout(std::int64_t rows, std::int64_t row_stride)
      : sizes_{rows}, strides_{row_stride}, rank_(1), column_stride_(1) {}

  bool has_equal_rows() const { return rank_ < 2 && row_stride() == 0; }

  /// Whether the tile's elements follow one another, row after row.
  bool is_contiguous(const RowTile& tile) const {
    return column_stride_ == 1 && (tile.rows == 1 || (row_stride() == tile.columns && run_of(tile) == tile.rows));
  }

  std::int64_t offset_of(const RowTile& tile) const {
    std::int64_t offset = tile.column * column_stride_;
    std::int64_t row = tile.row;
    for (int dim = 0; dim + 1 < rank_; row /= sizes_[dim++]) offset += row % sizes_[dim] * strides_[dim];
    return rank_ == 0 ? offset : offset + (row * strides_[rank_ - 1]);
  }

  /// Copies a tile to adjacent elements.
  template <class T>
  void gather(const T* tensor, const RowTile& tile, T* buffer) const {
    for_each_row(tile, [&, stride = column_stride_](std::int64_t theirs, std::int64_t ours) {
      if (stride == 1) {
        std::copy_n(tensor + theirs, tile.columns, buffer + ours);
      } else {
        for (std::int64_t at = 0; at < tile.columns; ++at) buffer[ours + at] = tensor[theirs + (at * stride)];
      }
    });
  }

  template <class T>
  void scatter(const T* buffer, const RowTile& tile, T* tensor) const {
    for_each_row(tile, [&, stride = column_stride_](std::int64_t theirs, std::int64_t ours) {
      if (stride == 1) {
        std::copy_n(buffer + ours, tile.columns, tensor + theirs);
      } else {
        for (std::int64_t at = 0; at < tile.columns; ++at) tensor[theirs + (at * stride)] = buffer[ours + at];
      }
    });
  }

 private:
  std::int64_t row_stride() const { return strides_[0]; }

  /// How many of the tile's first rows are `row_stride` apart.
  std::int64_t run_of(const RowTile& tile) const {
    return rank_ < 2 ? tile.rows : std::min(tile.rows, sizes_[0] - (tile.row % sizes_[0]));
  }

  /// Calls `visit` with each row's offset in the tensor and in a buffer.
  template <class Visit>
  void for_each_row(RowTile left, Visit visit) const {
    for (std::int64_t ours = 0, run = 0; left.rows > 0; left.row += run, left.rows -= run) {
      run = run_of(left);
      const std::int64_t first = offset_of(left);
      for (std::int64_t row = 0; row < run; ++row, ours += left.columns) visit(first + (row * row_stride()), ours);
    }
  }

  // Of the rows' dimensions, the fastest first, joined where they continue one another
  std::array<std::int64_t, OPDOCK_MAX_RANK> sizes_{};
  std::array<std::int64_t, OPDOCK_MAX_RANK> strides_{};
  int rank_ = 0;
  std::int64_t column_stride_ = 0;
};

}  // namespace opdock
