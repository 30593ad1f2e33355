// The two sides of a tile copy, with strides in bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

struct Grid {
  std::byte* data;
  std::int64_t row_step;
  std::int64_t column_step;

  std::byte* at(std::int64_t row, std::int64_t column = 0) const {
    return data + row * row_step + column * column_step;
  }
  Grid from(std::int64_t row, std::int64_t column) const { return {at(row, column), row_step, column_step}; }
};

/// Each rearrangement changes the order of the work, and not its outcome.
struct Transfer {
  Grid from;
  Grid to;
  std::int64_t rows;
  std::int64_t columns;
  bool streaming;

  void swap_axes() {
    std::swap(from.row_step, from.column_step);
    std::swap(to.row_step, to.column_step);
    std::swap(rows, columns);
  }
  void reverse_columns() {
    for (Grid* grid : {&from, &to}) *grid = {grid->at(0, columns - 1), grid->row_step, -grid->column_step};
  }
  void reverse_rows() {
    for (Grid* grid : {&from, &to}) *grid = {grid->at(rows - 1), -grid->row_step, grid->column_step};
  }
  void join_rows_if_adjacent() {
    if (from.row_step == columns * from.column_step && to.row_step == columns * to.column_step) {
      columns *= std::exchange(rows, 1);
    }
  }
};

/// A vector of `Bytes` that holds elements of `Size` bytes. One of 16 bytes takes two lanes.
template <std::int64_t Size, std::int64_t Bytes = kVectorBytes>
using WordTag = hn::CappedTag<hwy::UnsignedFromSize<(Size < 8 ? Size : 8)>, Bytes / (Size < 8 ? Size : 8)>;

template <class Tag>
OPDOCK_LANEWISE hn::TFromD<Tag>* lanes_at(Tag, std::byte* bytes) {
  return reinterpret_cast<hn::TFromD<Tag>*>(bytes);
}

inline std::int64_t bytes_to_alignment(const std::byte* address, std::int64_t alignment) {
  return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) & (alignment - 1));
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
