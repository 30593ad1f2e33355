// Parts of an OpdockTile, which is a matrix whose dtype is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/families/matrix_product.hpp>
#include <type_traits>

#include "copy/copy.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

inline OpdockTile advanced(OpdockTile tile, std::int64_t elements) {
  tile.data = static_cast<std::byte*>(tile.data) + elements * size_of(static_cast<DType>(tile.dtype));
  return tile;
}

inline OpdockTile from_cell(const OpdockTile& tile, std::int64_t row, std::int64_t column) {
  return advanced(tile, row * tile.row_stride + column * tile.column_stride);
}

inline OpdockTile transposed(const OpdockTile& tile) {
  return {tile.data, tile.column_stride, tile.row_stride, tile.dtype};
}

inline void copy_block(const OpdockTile& source, const OpdockTile& target, std::int64_t rows, std::int64_t columns) {
  copy_tile(&source, &target, rows, columns, 0);
}

template <class T>
OpdockTile tile_of(const Matrix<T>& matrix) {
  return {const_cast<std::remove_const_t<T>*>(matrix.data), matrix.row_stride, matrix.column_stride, to_c(dtype_of<T>)};
}

template <class T>
Matrix<const T> matrix_of(const OpdockTile& tile) {
  return {static_cast<const T*>(tile.data), tile.row_stride, tile.column_stride};
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
