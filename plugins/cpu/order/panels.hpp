// Presents the slices of a contiguous tensor along any dimension as adjacent rows, and shares them among threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <opdock/ordering.hpp>
#include <opdock/parallel.hpp>

#include "copy/copy.hpp"
#include "order/keys.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Rows of the input, and room for as many of each result. A result that the op lacks is null.
struct Panel {
  const std::byte* input;
  std::byte* values;
  std::int64_t* indices;
  std::int64_t rows;
};

/// The slices of one tensor, a few at a time as rows.
class Transposed {
 public:
  Transposed(const Tensor& tensor, SliceGrid grid, std::int64_t rows)
      : tensor_(tensor), grid_(grid), room_(tensor.defined() ? rows * grid.length * size_of(tensor.dtype()) : 0) {}

  std::byte* data() const { return tensor_.defined() ? room_.data() : nullptr; }

  /// Fills the rows from the tensor, or with `back` the reverse.
  void copy(std::int64_t outer, std::int64_t first, std::int64_t rows, bool back) const {
    if (!tensor_.defined()) return;
    const std::int64_t size = size_of(tensor_.dtype());
    parallel_for(grid_.length, grain_for(4 * rows * size), [&](std::int64_t begin, std::int64_t end) {
      OpdockTile spread = run_at(tensor_, (outer * grid_.length + begin) * grid_.inner + first);
      spread.row_stride = grid_.inner;
      const OpdockTile held{room_.data() + begin * size, 1, grid_.length, spread.dtype};
      copy_tile(back ? &held : &spread, back ? &spread : &held, end - begin, rows, 0);
    });
  }

 private:
  const Tensor& tensor_;
  SliceGrid grid_;
  Buffer<std::byte> room_;
};

/// Calls `compute(Panel)` on panels that cover the slices, whose results have `kept` elements. `cost` is that of an
/// element, in the bytes of work.hpp. A few long slices come on the calling thread, so that `compute` can share each.
template <class Compute>
void for_each_panel(const Tensor& input, SliceGrid grid, const Tensor& values, const Tensor& indices, std::int64_t kept,
                    std::int64_t cost, Compute compute) {
  constexpr std::int64_t kPanelElements = 8 << 10;
  constexpr std::int64_t kFewestRows = 16;
  constexpr std::int64_t kLongSlice = 32 << 10;
  const auto grain_of = [&](std::int64_t panels, std::int64_t rows) {
    if (grid.count() * grid.length * cost < kBytesPerThread) return panels;
    return grid.length >= kLongSlice && panels < 2 * num_threads() ? panels : grain_for(rows * grid.length * cost);
  };
  if (grid.inner == 1) {
    const auto row_of = [](const Tensor& tensor, std::int64_t first) {
      return tensor.defined() ? static_cast<std::byte*>(run_at(tensor, first).data) : nullptr;
    };
    parallel_for(grid.outer, grain_of(grid.outer, 1), [&](std::int64_t begin, std::int64_t end) {
      compute(Panel{row_of(input, begin * grid.length), row_of(values, begin * kept),
                    reinterpret_cast<std::int64_t*>(row_of(indices, begin * kept)), end - begin});
    });
    return;
  }

  std::int64_t width =
      std::min(std::max(kPanelElements / grid.length / kFewestRows, std::int64_t{1}) * kFewestRows, grid.inner);
  if (grid.length < kLongSlice && grid.count() * grid.length * cost >= 2 * kBytesPerThread) {
    width = std::min(width, divide_up(grid.count(), num_threads()));
  }
  const std::int64_t across = divide_up(grid.inner, width);
  const SliceGrid result_grid{grid.outer, kept, grid.inner};
  parallel_for(grid.outer * across, grain_of(grid.outer * across, width), [&](std::int64_t begin, std::int64_t end) {
    const Transposed input_rows(input, grid, width);
    const Transposed value_rows(values, result_grid, width);
    const Transposed index_rows(indices, result_grid, width);
    for (std::int64_t panel = begin; panel < end; ++panel) {
      const std::int64_t first = panel % across * width;
      const std::int64_t rows = std::min(width, grid.inner - first);
      input_rows.copy(panel / across, first, rows, false);
      compute(Panel{input_rows.data(), value_rows.data(), reinterpret_cast<std::int64_t*>(index_rows.data()), rows});
      value_rows.copy(panel / across, first, rows, true);
      index_rows.copy(panel / across, first, rows, true);
    }
  });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
