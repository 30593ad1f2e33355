// Copying blocks between a caller's matrices, of any strides, and row-major buffers of the type that is summed.
#pragma once

#include <opdock/matrix_product.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

#include "gemm/elements.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// The most elements of a strided row that are gathered at a time.
inline constexpr std::int64_t kGathered = 128;

template <class From, class To>
OPDOCK_LANEWISE void convert_row(const From* from, To* to, std::int64_t count) {
  std::int64_t done = 0;
  for (; done + kWidth<To> <= count; done += kWidth<To>) store_elements(to + done, load_elements(from + done));
  if (done < count) store_elements(to + done, load_elements(from + done, count - done), count - done);
}

/// Copies a block with any strides, element by element.
template <class From, class To>
void convert_elements(Matrix<const From> from, Matrix<To> to, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    if constexpr (std::is_same_v<From, To>) {
      for (std::int64_t column = 0; column < columns; ++column) *to.at(row, column) = *from.at(row, column);
    } else {
      for (std::int64_t start = 0; start < columns; start += kGathered) {
        const std::int64_t count = std::min(kGathered, columns - start);
        std::array<From, kGathered> gathered;
        std::array<To, kGathered> converted;
        for (std::int64_t index = 0; index < count; ++index) gathered[index] = *from.at(row, start + index);
        convert_row(gathered.data(), converted.data(), count);
        for (std::int64_t index = 0; index < count; ++index) *to.at(row, start + index) = converted[index];
      }
    }
  }
}

/// Transposes a square of real numbers: interleaving its two halves, once per bit of the width, does that.
template <class From, class To>
OPDOCK_LANEWISE void transpose_square(const From* from, std::int64_t from_stride, To* to, std::int64_t to_stride) {
  constexpr int kSide = kWidth<To>;
  const typename Register<To>::Tag tag;
  std::array<Register<To>, kSide> lines;
#pragma GCC unroll 16
  for (int line = 0; line < kSide; ++line) lines[line] = load_elements(from + line * from_stride);
#pragma GCC unroll 4
  for (int bit = 1; bit < kSide; bit *= 2) {
    std::array<Register<To>, kSide> mixed;
#pragma GCC unroll 8
    for (int line = 0; line < kSide / 2; ++line) {
      mixed[2 * line] = hn::InterleaveWholeLower(tag, lines[line].raw, lines[line + kSide / 2].raw);
      mixed[2 * line + 1] = hn::InterleaveWholeUpper(tag, lines[line].raw, lines[line + kSide / 2].raw);
    }
#pragma GCC unroll 16
    for (int line = 0; line < kSide; ++line) lines[line] = mixed[line];
  }
#pragma GCC unroll 16
  for (int line = 0; line < kSide; ++line) store_elements(to + line * to_stride, lines[line]);
}

/// Copies a column-major block, at least one register wide and high, to a row-major one. The last squares overlap
/// those before them.
template <class From, class To>
void transpose_block(Matrix<const From> from, Matrix<To> to, std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t kSide = kWidth<To>;
  for (std::int64_t next_column = 0; next_column < columns; next_column += kSide) {
    for (std::int64_t next_row = 0; next_row < rows; next_row += kSide) {
      const std::int64_t row = std::min(next_row, rows - kSide);
      const std::int64_t column = std::min(next_column, columns - kSide);
      transpose_square(from.at(row, column), from.column_stride, to.at(row, column), to.row_stride);
    }
  }
}

/// One of From and To is the Sum of the other.
template <class From, class To>
[[gnu::noinline]] void convert_block(const Matrix<const From>& from, const Matrix<To>& to, std::int64_t rows,
                                     std::int64_t columns) {
  if (from.column_stride == 1 && to.column_stride == 1) {
    const Matrix<const From> source = from;
    const Matrix<To> target = to;
    for (std::int64_t row = 0; row < rows; ++row) convert_row(source.at(row, 0), target.at(row, 0), columns);
    return;
  }
  if constexpr (kParts<To> == 1 && kIsOwnSum<To>) {
    if (from.row_stride == 1 && to.column_stride == 1 && std::min(rows, columns) >= kWidth<To>) {
      transpose_block(from, to, rows, columns);
      return;
    }
  }
  convert_elements(from, to, rows, columns);
}

/// `block` as sums: itself if it need not be `packed`, or else a row-major copy in `buffer`.
template <class T>
Matrix<const Sum<T>> as_sums(const Matrix<const T>& block, std::int64_t rows, std::int64_t columns, bool packed,
                             const Matrix<Sum<T>>& buffer) {
  if constexpr (kIsOwnSum<T>) {
    if (!packed) return block;
  }
  convert_block(block, buffer, rows, columns);
  return buffer.read_only();
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
