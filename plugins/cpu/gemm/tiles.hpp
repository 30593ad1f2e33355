// The inner kernel: a tile of the result stays in registers while elements of `left` scale rows of `right`.
#pragma once

#include <opdock/families/matrix_product.hpp>

#include <array>
#include <cstdint>

#include "gemm/elements.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// The largest tile leaves just enough registers for one row of `right` and one element of `left`.
inline constexpr int kTileVectors = kHas32Registers ? 4 : 2;
template <class S>
inline constexpr int kTileRows = 6 / kParts<S>;
template <class S>
inline constexpr std::int64_t kTileColumns = kTileVectors * kWidth<S>;

/// Memory that will soon be needed. Tiles ask for a little of it with each term, so that it arrives while they compute.
struct Prefetch {
  OPDOCK_LANEWISE void advance() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(next), /*rw=*/0, /*locality=*/2);
    next += step;
  }

  std::intptr_t next;  ///< no pointer, as it may pass the end of the memory
  std::int64_t step;
};

/// A source of Prefetch by which tiles fetch the rows of `left` that later ones take, if those follow with few gaps.
class RowsAhead {
 public:
  template <class S>
  explicit RowsAhead(const MatrixProduct<S>& product)
      : first_(reinterpret_cast<std::intptr_t>(product.left.data)),
        row_bytes_(product.left.row_stride * std::int64_t{sizeof(S)}),
        term_bytes_(product.left.row_stride < 2 * product.depth ? divide_up(row_bytes_, product.depth) : 0),
        distance_(term_bytes_ > 0 ? 2 * kTileRows<S> : 0) {}

  Prefetch operator()(std::int64_t row, std::int64_t rows, const void* /*panel*/) const {
    return {first_ + (row + distance_) * row_bytes_, rows * term_bytes_};
  }

 private:
  std::intptr_t first_;
  std::int64_t row_bytes_;
  std::int64_t term_bytes_;
  std::int64_t distance_;  ///< in rows
};

/// Computes the tile that starts at (`row`, `column`), whose part of `right` starts at `panel`, as sums or as it
/// is stored. Unless it is `Whole`, it ends with the product's last column. Every size of tile gives an element the
/// same bits.
///
/// The real and the imaginary parts of a complex `left` count as two rows, which are combined at the end.
template <class S, int Rows, int Vectors, bool Whole, class T, class... Ahead>
OPDOCK_LANEWISE void multiply_tile_inline(const MatrixProduct<S>& product, std::int64_t row, std::int64_t column,
                                          const T* panel, Ahead... ahead) {
  constexpr int kLines = Rows * kParts<S>;
  const std::int64_t in_last = product.columns - column - (Vectors - 1) * kWidth<S>;
  const auto load_vector = [&](const auto* from, int vector) __attribute__((always_inline)) {
    from += vector * kWidth<S>;
    return Whole || vector + 1 < Vectors ? load_elements(from) : load_elements(from, in_last);
  };

  std::array<std::array<Register<S>, Vectors>, kLines> sums;
#pragma GCC unroll 24
  for (int index = 0; index < kLines * Vectors; ++index) sums[index / Vectors][index % Vectors] = 0;

  Matrix<const S> left = product.left.from(row, 0);
  for (std::int64_t step = product.depth; step > 0; --step) {
    std::array<Register<S>, Vectors> right;
#pragma GCC unroll 8
    for (int vector = 0; vector < Vectors; ++vector) right[vector] = load_vector(panel, vector);
#pragma GCC unroll 8
    for (int line = 0; line < kLines; ++line) {
      const Register<S> factor = parts_of(left.at(line / kParts<S>, 0))[line % kParts<S>];
#pragma GCC unroll 8
      for (int vector = 0; vector < Vectors; ++vector) add_products<T>(factor, right[vector], sums[line][vector]);
    }
    (ahead.advance(), ...);
    left.data += left.column_stride;
    panel += product.right.row_stride;
  }

  if constexpr (kParts<S> == 2) {
#pragma GCC unroll 12
    for (int index = 0; index < Rows * Vectors; ++index) {
      const int line = index / Vectors;
      const int vector = index % Vectors;
      sums[line][vector] = hn::AddSub(sums[2 * line][vector].raw, swap_parts(sums[2 * line + 1][vector]).raw);
    }
  }
  if (product.has_bias()) {
    const Matrix<const S> bias = product.bias.from(row, column);
#pragma GCC unroll 24
    for (int index = 0; index < Rows * Vectors; ++index) {
      sums[index / Vectors][index % Vectors] += load_vector(bias.at(index / Vectors, 0), index % Vectors);
    }
  }
  const Matrix<S> result = product.result.from(row, column);
#pragma GCC unroll 24
  for (int index = 0; index < Rows * Vectors; ++index) {
    const int vector = index % Vectors;
    S* const to = result.at(index / Vectors, 0) + vector * kWidth<S>;
    if (Whole || vector + 1 < Vectors) {
      store_elements(to, sums[index / Vectors][vector]);
    } else {
      store_elements(to, sums[index / Vectors][vector], in_last);
    }
  }
}

template <class S, int Rows, int Vectors, bool Whole, class T, class... Ahead>
[[gnu::noinline]] void multiply_tile(const MatrixProduct<S>& product, std::int64_t row, std::int64_t column,
                                     const T* panel, Ahead... ahead) {
  multiply_tile_inline<S, Rows, Vectors, Whole>(product, row, column, panel, ahead...);
}

/// Computes the last, narrower tile of some rows with as few registers as hold it.
template <class S, int Rows, int Vectors = 1, class T, class... Ahead>
OPDOCK_LANEWISE void multiply_last_tile(const MatrixProduct<S>& product, std::int64_t row, std::int64_t column,
                                        const T* panel, Ahead... ahead) {
  if constexpr (Vectors < kTileVectors) {
    if (product.columns - column > Vectors * kWidth<S>) {
      multiply_last_tile<S, Rows, Vectors + 1>(product, row, column, panel, ahead...);
      return;
    }
  }
  multiply_tile<S, Rows, Vectors, false>(product, row, column, panel, ahead...);
}

/// Computes the rows from `row` on. `right`, `bias` and `result` have a column stride of 1, but each panel of `right`,
/// one tile wide, starts `panel_stride` elements after the one before.
/// It holds T. A `source` gives each tile, by its row and its panel, a Prefetch.
template <class S, class T = S, int Rows = kTileRows<S>, class... Source>
OPDOCK_LANEWISE void multiply_rows(const MatrixProduct<S>& product, std::int64_t panel_stride, std::int64_t row,
                                   const Source&... source) {
  for (; row + Rows <= product.rows; row += Rows) {
    const auto* panel = reinterpret_cast<const T*>(product.right.data);
    std::int64_t column = 0;
    for (; column + kTileColumns<S> <= product.columns; column += kTileColumns<S>, panel += panel_stride) {
      multiply_tile<S, Rows, kTileVectors, true>(product, row, column, panel, source(row, Rows, panel)...);
    }
    if (column < product.columns) multiply_last_tile<S, Rows>(product, row, column, panel, source(row, Rows, panel)...);
  }
  if constexpr (Rows > 1) multiply_rows<S, T, (Rows > 3 ? Rows - 2 : Rows - 1)>(product, panel_stride, row, source...);
}

template <class S>
[[gnu::noinline]] void multiply_tiles(const MatrixProduct<S>& product, std::int64_t panel_stride = kTileColumns<S>) {
  multiply_rows(product, panel_stride, 0);
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
