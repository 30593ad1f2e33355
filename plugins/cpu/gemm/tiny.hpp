// A batch of matrices too small to fill a register. Each lane computes a product of its own.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/matrix_product.hpp>
#include <opdock/parallel.hpp>
#include <type_traits>
#include <utility>

#include "gemm/convert.hpp"
#include "gemm/elements.hpp"
#include "gemm/plan.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

inline constexpr std::int64_t kTinyElements = 64;
/// The matrices that are taken at a time. A plane holds one element of each.
inline constexpr std::int64_t kPlaneLength = 32;
template <class S>
using Planes = std::array<S, kTinyElements * kPlaneLength>;

inline bool is_tiny(const BatchedProduct& batch) {
  const MatrixProduct<void>& first = batch.first;
  return batch.dims().size() == 1 && batch.count() >= 16 && first.depth > 0 && first.depth <= 8 && first.rows <= 8 &&
         first.columns <= 8;
}

/// Copies between `count` matrices that are `batch_stride` apart and their planes, from whichever side is const.
template <class T, class S>
void move_planes(Matrix<T> matrix, std::int64_t batch_stride, std::int64_t rows, std::int64_t columns, S* planes,
                 std::int64_t count) {
  if (columns == 1) matrix.column_stride = matrix.row_stride;
  if (matrix.row_stride == columns * matrix.column_stride) columns *= std::exchange(rows, 1);
  for (std::int64_t row = 0; row < rows; ++row) {
    const Matrix<T> lying{matrix.at(row, 0), matrix.column_stride, batch_stride};
    const Matrix<S> planar{planes + row * columns * kPlaneLength, kPlaneLength, 1};
    if constexpr (std::is_const_v<T>) {
      convert_block(lying, planar, columns, count);
    } else {
      convert_block(planar, lying, columns, count);
    }
  }
}

/// One plane of the result, from a row of planes and a column of them.
template <class S>
OPDOCK_LANEWISE void multiply_plane(const S* row, const S* column, std::int64_t column_stride, std::int64_t depth,
                                    bool has_bias, S* sums) {
  constexpr std::int64_t kVectors = std::min<std::int64_t>(4, kPlaneLength / kWidth<S>);
  for (std::int64_t start = 0; start < kPlaneLength; start += kVectors * kWidth<S>) {
    std::array<Register<S>, kVectors> totals;
#pragma GCC unroll 4
    for (int vector = 0; vector < kVectors; ++vector) {
      totals[vector] = has_bias ? load_elements(sums + start + vector * kWidth<S>) : Register<S>(0);
    }
    for (std::int64_t term = 0; term < depth; ++term) {
#pragma GCC unroll 4
      for (int vector = 0; vector < kVectors; ++vector) {
        const std::int64_t at = start + vector * kWidth<S>;
        totals[vector] = fma(load_elements(row + term * kPlaneLength + at),
                             load_elements(column + term * column_stride + at), totals[vector]);
      }
    }
#pragma GCC unroll 4
    for (int vector = 0; vector < kVectors; ++vector) store_elements(sums + start + vector * kWidth<S>, totals[vector]);
  }
}

template <class S>
[[gnu::noinline]] void multiply_planes(const MatrixProduct<void>& sizes, const S* left, const S* right, S* sums) {
  const std::int64_t columns = sizes.columns;
  const std::int64_t depth = sizes.depth;
  const bool has_bias = sizes.has_bias();
  for (std::int64_t row = sizes.rows; row > 0; --row, left += depth * kPlaneLength) {
    for (std::int64_t column = 0; column < columns; ++column, sums += kPlaneLength) {
      multiply_plane(left, right + column * kPlaneLength, columns * kPlaneLength, depth, has_bias, sums);
    }
  }
}

/// T is real.
template <class T>
[[gnu::noinline]] void multiply_tiny_batch(const BatchedProduct& batch) {
  using S = Sum<T>;
  const BatchDim& along = batch.dims().front();
  const std::int64_t grain = grain_for(kPlaneLength * cycles_of(batch.first, kFacts<T>));
  parallel_for(divide_up(along.size, kPlaneLength), grain, [&](std::int64_t begin, std::int64_t end) {
    alignas(cpu::kCacheLineBytes) std::array<Planes<S>, 3> planes;
    auto& [left, right, sums] = planes;
    for (std::int64_t first = begin * kPlaneLength; first < end * kPlaneLength; first += kPlaneLength) {
      const std::int64_t count = std::min(kPlaneLength, along.size - first);
      // Whatever the stack held could be subnormal, and so slow.
      if (count < kPlaneLength) planes = {};
      const MatrixProduct<T> product = batch.at<T>(first);
      move_planes(product.left, along.left, product.rows, product.depth, left.data(), count);
      move_planes(product.right, along.right, product.depth, product.columns, right.data(), count);
      if (product.has_bias()) move_planes(product.bias, along.bias, product.rows, product.columns, sums.data(), count);
      multiply_planes(batch.first, left.data(), right.data(), sums.data());
      move_planes(product.result, along.result, product.rows, product.columns, std::as_const(sums).data(), count);
    }
  });
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
