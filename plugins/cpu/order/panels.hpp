// Presents the slices of a strided tensor along any dimension as adjacent rows, and shares them among threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <opdock/parallel.hpp>

#include "batch.hpp"
#include "copy/copy.hpp"
#include "order/buffer.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Rows of the input, and room for as many of each result. A result that the op lacks is null.
struct Panel {
  const std::byte* input;
  std::byte* values;
  std::int64_t* indices;
  std::int64_t rows;
};

/// How neighbouring slices lie in a tensor.
struct SliceStrides {
  bool are_rows(std::int64_t count) const { return (along == 1 || length == 1) && (across == length || count == 1); }
  bool are_columns() const { return length > 1 && std::abs(across) < std::abs(along); }

  std::int64_t length;
  std::int64_t along;
  std::int64_t across;
};

/// Up to `most` slices of one tensor as rows: where they are, or else in a buffer.
class HeldRows {
 public:
  HeldRows(const Tensor& tensor, SliceStrides strides, std::int64_t most)
      : tensor_(tensor),
        strides_(strides),
        buffers_(tensor.defined() && !strides.are_rows(most)),
        room_(buffers_ ? most * strides.length * size_of(tensor.dtype()) : 0) {}

  /// For the slices from the element at `offset` on.
  std::byte* data(std::int64_t offset) const {
    if (buffers_) return room_.data();
    return tensor_.defined() ? static_cast<std::byte*>(run_at(tensor_, offset).data) : nullptr;
  }

  /// Fills the rows from the tensor, or with `back` the reverse.
  void copy(std::int64_t offset, std::int64_t rows, bool back) const {
    if (!buffers_) return;
    const std::int64_t size = size_of(tensor_.dtype());
    parallel_for(strides_.length, grain_for(4 * rows * size), [&](std::int64_t begin, std::int64_t end) {
      const OpdockDType dtype = to_c(tensor_.dtype());
      const OpdockTile spread{run_at(tensor_, offset + begin * strides_.along).data, strides_.across, strides_.along,
                              dtype};
      const OpdockTile held{room_.data() + begin * size, strides_.length, 1, dtype};
      copy_tile(back ? &held : &spread, back ? &spread : &held, rows, end - begin, 0);
    });
  }

 private:
  const Tensor& tensor_;
  SliceStrides strides_;
  bool buffers_;
  Buffer<std::byte> room_;
};

class Panels {
 public:
  /// The results are contiguous, with `kept` elements for each slice. Either may be undefined.
  Panels(const Tensor& input, std::int64_t dim, const Tensor& values, const Tensor& indices, std::int64_t kept)
      : input_(input),
        values_(values),
        indices_(indices),
        read_{input.size(dim), input.stride(dim), 0},
        written_{kept, 1, 0} {
    if (input.numel() > kMostElements) fail<MemoryError>("'input' is too large, with the shape ", input.shape());
    std::int64_t stride = 1;
    for (int other = input.ndim() - 1; other >= 0; --other) {
      if (other == dim) written_.along = stride;
      if (other != dim) others_.add(input.shape()[other], {input.strides()[other], stride});
      stride *= other == dim ? kept : input.shape()[other];
    }
    const auto run = others_.take_run(kFewestColumns);
    side_by_side_ = run.size;
    read_.across = run.strides[0];
    written_.across = run.strides[1];
  }

  /// Calls `compute(Panel)` on panels that cover the slices. `cost` is that of an element, in the bytes of work.hpp. A
  /// few long slices come on the calling thread, so that `compute` can share each.
  template <class Compute>
  void for_each(std::int64_t cost, Compute compute) const {
    const bool threaded = input_.numel() * cost >= 2 * kBytesPerThread;
    const std::int64_t width = threaded ? width_for(num_threads()) : side_by_side_;
    const std::int64_t across = width == side_by_side_ ? 1 : divide_up(side_by_side_, width);
    const std::int64_t panels = others_.count() * across;
    const bool one_by_one = !threaded || (read_.length >= kLongSlice && panels < 2 * num_threads());
    parallel_for(panels, one_by_one ? panels : 1, [&](std::int64_t begin, std::int64_t end) {
      const HeldRows input(input_, read_, width);
      const HeldRows values(values_, written_, width);
      const HeldRows indices(indices_, written_, width);
      for (std::int64_t panel = begin; panel < end; ++panel) {
        const std::int64_t first = panel % across * width;
        const std::int64_t rows = std::min(width, side_by_side_ - first);
        const auto offsets = others_.offsets(panel / across);
        const std::int64_t from = offsets[0] + first * read_.across;
        const std::int64_t to = offsets[1] + first * written_.across;
        input.copy(from, rows, false);
        compute(Panel{input.data(from), values.data(to), reinterpret_cast<std::int64_t*>(indices.data(to)), rows});
        values.copy(to, rows, true);
        indices.copy(to, rows, true);
      }
    });
  }

 private:
  /// Only a broadcast view has more, and the sizes of its buffers could overflow.
  static constexpr std::int64_t kMostElements = std::int64_t{1} << 55;
  static constexpr std::int64_t kPanelElements = 8 << 10;
  /// A transposing copy then uses whole cache lines.
  static constexpr std::int64_t kFewestColumns = 16;
  static constexpr std::int64_t kLongSlice = 32 << 10;

  std::int64_t width_for(std::int64_t threads) const {
    const std::int64_t unit = read_.are_columns() || written_.are_columns() ? kFewestColumns : 1;
    const std::int64_t width =
        std::min(std::max<std::int64_t>(kPanelElements / read_.length / unit, 1) * unit, side_by_side_);
    if (read_.length >= kLongSlice || others_.count() * side_by_side_ >= 4 * threads * width) return width;
    // Few panels are made equal, and as many for each thread.
    const std::int64_t rounds = divide_up(others_.count() * divide_up(side_by_side_, width), threads);
    return divide_up(side_by_side_, divide_up(rounds * threads, others_.count()));
  }

  const Tensor& input_;
  const Tensor& values_;
  const Tensor& indices_;
  SliceStrides read_;
  SliceStrides written_;
  Batch<2> others_;
  std::int64_t side_by_side_;  ///< the slices along the dimension in which panels extend
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
