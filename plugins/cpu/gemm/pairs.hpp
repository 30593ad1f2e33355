// Laying out bfloat16 matrices as pairs along their depth. An odd depth ends in a zero.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/matrix_product.hpp>

#include "gemm/convert.hpp"
#include "gemm/elements.hpp"
#include "gemm/plan.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// Whether this instruction set may have the dot products. has_fast_bfloat16_dots() tells if the processor does.
inline constexpr bool kMayTakePairs = OPDOCK_HAS_AVX512;

/// Whether each row of `depth` elements is pairs already.
inline bool has_paired_rows(const Matrix<const BFloat16>& matrix, std::int64_t rows, std::int64_t depth) {
  return matrix.column_stride == 1 && depth % 2 == 0 && (rows == 1 || matrix.row_stride % 2 == 0);
}

/// Gives the rows as pairs, in `buffer` unless they are so already. Its row stride is even.
inline Matrix<const float> paired_rows(Matrix<const BFloat16> matrix, std::int64_t rows, std::int64_t depth,
                                       const Matrix<BFloat16>& buffer) {
  if (!has_paired_rows(matrix, rows, depth)) {
    convert_block(matrix, buffer, rows, depth);
    for (std::int64_t row = 0; row < rows && depth % 2 != 0; ++row) *buffer.at(row, depth) = {};
    matrix = buffer.read_only();
  }
  return {reinterpret_cast<const float*>(matrix.data), matrix.row_stride / 2, 1};
}

/// A register of pairs from a register's worth of two rows, or from `count` elements. `second` may be null, for zeros.
template <class... Count>
OPDOCK_LANEWISE Register<Pair> interleave(const BFloat16* first, const BFloat16* second, Count... count) {
  const auto widened = [&](const BFloat16* from) __attribute__((always_inline)) {
    return load_elements(reinterpret_cast<const std::uint16_t*>(from), count...);
  };
  const Vec<std::uint32_t> pairs = second != nullptr ? widened(first) | (widened(second) << 16) : widened(first);
  return hn::BitCast(Register<Pair>::Tag(), pairs.raw);
}

/// Pairs the rows of a row-major block, into panels of one tile's width that start `panel_stride` apart.
[[gnu::noinline]] inline void pair_into_panels(const Matrix<const BFloat16> from, std::int64_t depth,
                                               std::int64_t columns, float* panels, std::int64_t panel_stride) {
  constexpr std::int64_t kPanel = kTileColumns<float>;
  for (std::int64_t row = 0; row < depth; row += 2, panels += kPanel) {
    const auto pairs_at = [&](std::int64_t column, auto... count) __attribute__((always_inline)) {
      const BFloat16* const first = from.at(row, 0) + column;
      return interleave(first, row + 1 < depth ? first + from.row_stride : nullptr, count...);
    };
    float* to = panels;
    std::int64_t column = 0;
    for (; column + kPanel <= columns; column += kPanel, to += panel_stride) {
#pragma GCC unroll 4
      for (std::int64_t at = 0; at < kPanel; at += kWidth<Pair>) store_elements(to + at, pairs_at(column + at));
    }
    for (; column < columns; column += kWidth<Pair>, to += kWidth<Pair>) {
      store_elements(to, pairs_at(column, std::min(kWidth<Pair>, columns - column)));
    }
  }
}

/// Likewise for a block of any strides. `buffer` is as large as a panel.
inline void pack_pairs(const Matrix<const BFloat16>& from, std::int64_t depth, std::int64_t columns, float* panels,
                       std::int64_t panel_stride, BFloat16* buffer) {
  constexpr std::int64_t kPanel = kTileColumns<float>;
  if (from.column_stride == 1) {
    pair_into_panels(from, depth, columns, panels, panel_stride);
    return;
  }
  for (std::int64_t column = 0; column < columns; column += kPanel, panels += panel_stride) {
    const Matrix<const BFloat16> part = from.from(0, column);
    const std::int64_t count = std::min(kPanel, columns - column);
    if (runs_along_rows(from)) {
      convert_block(part, Matrix<BFloat16>{buffer, kPanel, 1}, depth, count);
      pair_into_panels({buffer, kPanel, 1}, depth, count, panels, panel_stride);
    } else {
      const Matrix<const float> pairs = paired_rows(part.transposed(), count, depth, {buffer, round_up(depth, 2), 1});
      convert_block(pairs.transposed(), Matrix<float>{panels, kPanel, 1}, divide_up(depth, 2), count);
    }
  }
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
