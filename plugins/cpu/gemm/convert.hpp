// Copying blocks between a caller's matrices, of any strides, and row-major buffers of the type that is summed.
#pragma once

#include <opdock/families/matrix_product.hpp>

#include <algorithm>
#include <cstdint>

#include "gemm/elements.hpp"
#include "tile_views.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

template <class From, class To>
void convert_block(const Matrix<const From>& from, const Matrix<To>& to, std::int64_t rows, std::int64_t columns) {
  cpu::copy_block(cpu::tile_of(from), cpu::tile_of(to), rows, columns);
}

/// Copies a row-major block into panels of `Columns`, which start `panel_stride` elements apart.
template <std::int64_t Columns, class T>
[[gnu::noinline]] void split_into_panels(Matrix<const T> from, std::int64_t rows, std::int64_t columns, Sum<T>* panels,
                                         std::int64_t panel_stride) {
  for (std::int64_t column = 0; column < columns; column += Columns, panels += panel_stride) {
    const std::int64_t count = std::min(Columns, columns - column);
    for (std::int64_t row = 0; row < rows; ++row) {
      const T* const source = from.at(row, 0) + column;
      if (count == Columns) {
#pragma GCC unroll 4
        for (std::int64_t at = 0; at < Columns; at += kWidth<T>)
          store_elements(panels + row * Columns + at, load_elements(source + at));
      } else {
        for (std::int64_t at = 0; at < count; at += kWidth<T>) {
          store_elements(panels + row * Columns + at, load_elements(source + at, std::min(kWidth<T>, count - at)));
        }
      }
    }
  }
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
