// Products so small that packing them would take longer than multiplying. Each row is one register, of any strides.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/families/matrix_product.hpp>

#include "gemm/elements.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

template <class T>
bool has_few_short_rows(const BatchedProduct& batch) {
  const MatrixProduct<void>& first = batch.first;
  return first.depth > 0 && first.depth <= kWidth<T> && first.columns <= kWidth<T> &&
         batch.count() * (first.rows + first.depth) <= 32;
}

template <class T>
[[gnu::noinline]] Register<T> load_row(const Matrix<const T>& matrix, std::int64_t row, std::int64_t count) {
  if (matrix.column_stride == 1) return load_elements(matrix.at(row, 0), count);
  std::array<T, kWidth<T>> gathered{};
  for (std::int64_t column = 0; column < count; ++column) gathered[column] = *matrix.at(row, column);
  return load_elements(gathered.data());
}

template <class T>
void store_row(const Matrix<T>& matrix, std::int64_t row, std::int64_t count, Register<T> values) {
  if (matrix.column_stride == 1) return store_elements(matrix.at(row, 0), values, count);
  std::array<T, kWidth<T>> rounded;
  store_elements(rounded.data(), values);
  for (std::int64_t column = 0; column < count; ++column) *matrix.at(row, column) = rounded[column];
}

/// T is real, and no short integer.
template <class T>
[[gnu::noinline]] void multiply_row_by_row(const BatchedProduct& batch, Scaling<Sum<T>> scaling) {
  std::array<Register<T>, kWidth<T>> terms;
  std::array<Sum<T>, kWidth<T>> factors;
  for (std::int64_t index = 0; index < batch.count(); ++index) {
    const auto [rows, columns, depth, left, right, bias, result] = batch.at<T>(index);
    for (std::int64_t term = 0; term < depth; ++term) terms[term] = load_row(right, term, columns);
    for (std::int64_t row = 0; row < rows; ++row) {
      store_elements(factors.data(), load_row(left, row, depth));
      Register<T> sums = 0;
      for (std::int64_t term = 0; term < depth; ++term) add_products<T>(factors[term], terms[term], sums);
      sums *= Register<T>(scaling.alpha);
      if (bias.data != nullptr) add_products<T>(scaling.beta, load_row(bias, row, columns), sums);
      store_row(result, row, columns, sums);
    }
  }
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
