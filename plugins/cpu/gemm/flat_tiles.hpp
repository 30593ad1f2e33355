// The kernel for a few rows against a row-major `right`, which is read as it is stored. Fewer rows get wider tiles.
#pragma once

#include <opdock/families/matrix_product.hpp>

#include <cstdint>

#include "gemm/tiles.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// Computes all rows of one tile's columns, while those of `right` are in the cache.
template <class T, int Vectors, bool Whole, int Rows>
OPDOCK_LANEWISE void multiply_flat_column(const MatrixProduct<Sum<T>>& product, const T* right, std::int64_t column,
                                          std::int64_t row = 0) {
  for (; row + Rows <= product.rows; row += Rows) {
    multiply_tile_inline<Sum<T>, Rows, Vectors, Whole>(product, row, column, right + column);
  }
  if constexpr (Rows > 1) multiply_flat_column<T, Vectors, Whole, Rows / 2>(product, right, column, row);
}

/// Computes the columns from `column` on while they fill tiles, or else the last ones. Gives the first of the rest.
/// The tiles are shallow, so all are inlined here, where their addresses are worked out once.
template <class T, int Rows, int Vectors, bool Whole = true>
[[gnu::noinline]] std::int64_t multiply_flat_columns(const MixedProduct<T>& mixed, std::int64_t column) {
  const MatrixProduct<Sum<T>> product{Rows < 4 ? Rows : mixed.rows,
                                      mixed.columns,
                                      mixed.depth,
                                      mixed.left,
                                      {nullptr, mixed.right.row_stride, 1},
                                      mixed.bias,
                                      {mixed.result.data, mixed.result.row_stride, 1}};
  const T* const right = mixed.right.data;
  for (; column + (Whole ? Vectors * kWidth<T> : 1) <= product.columns; column += Vectors * kWidth<T>) {
    multiply_flat_column<T, Vectors, Whole, Rows>(product, right, column);
  }
  return column;
}

/// T is a real float. `right`, `bias` and `result` have a column stride of 1.
template <class T>
void multiply_flat_tiles(const MixedProduct<T>& product) {
  std::int64_t done = 0;
  // Shallow tiles overlap each other, and narrower ones then keep more rows of `right` coming at once.
  if (product.rows == 1 && product.depth > 16) done = multiply_flat_columns<T, 1, 8>(product, done);
  if (product.rows == 1) done = multiply_flat_columns<T, 1, 4>(product, done);
  if (product.rows == 2) done = multiply_flat_columns<T, 2, 4>(product, done);
  if (done + 3 * kWidth<T> <= product.columns) done = multiply_flat_columns<T, 4, 3>(product, done);
  if (done + kWidth<T> <= product.columns) done = multiply_flat_columns<T, 4, 1>(product, done);
  if (done < product.columns) multiply_flat_columns<T, 4, 1, false>(product, done);
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
