// The kernel for a few rows against a row-major `right`, which is read as it is stored. Fewer rows get wider tiles.
#pragma once

#include <opdock/matrix_product.hpp>

#include <cstdint>

#include "gemm/tiles.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// Enough sums to hide the latency of each.
inline constexpr int kFlatTileSums = 8;

template <class T, int Rows = 4>
OPDOCK_LANEWISE void multiply_flat_rows(const MatrixProduct<Sum<T>>& product, const T* right, std::int64_t row) {
  using S = Sum<T>;
  constexpr int kVectors = kFlatTileSums / Rows;
  for (; row + Rows <= product.rows; row += Rows) {
    std::int64_t column = 0;
    for (; column + kVectors * kWidth<S> <= product.columns; column += kVectors * kWidth<S>) {
      multiply_tile<S, Rows, kVectors, true>(product, row, column, right + column);
    }
    for (; column + 2 * kWidth<S> <= product.columns; column += 2 * kWidth<S>) {
      multiply_tile<S, Rows, 2, true>(product, row, column, right + column);
    }
    if (product.columns - column > kWidth<S>) {
      multiply_tile<S, Rows, 2, false>(product, row, column, right + column);
    } else if (column < product.columns) {
      multiply_tile<S, Rows, 1, false>(product, row, column, right + column);
    }
  }
  if constexpr (Rows > 1) multiply_flat_rows<T, Rows / 2>(product, right, row);
}

/// T is real. `right`, `bias` and `result` have a column stride of 1.
template <class T>
[[gnu::noinline]] void multiply_flat_tiles(const MixedProduct<T>& mixed) {
  const MatrixProduct<Sum<T>> product{
      mixed.rows, mixed.columns, mixed.depth, mixed.left, {nullptr, mixed.right.row_stride, 1},
      mixed.bias, mixed.result};
  multiply_flat_rows(product, mixed.right.data, 0);
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
