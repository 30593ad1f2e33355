// Reading a strided tensor piece by piece, as if it were a vector.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <opdock/tensor.hpp>

#include "copy/copy.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

inline std::byte* advanced(const void* data, std::int64_t elements, std::int64_t element_size) {
  return static_cast<std::byte*>(const_cast<void*>(data)) + (elements * element_size);
}

/// The elements of a tensor, broadcast to `shape`, in row-major order and as `dtype`.
class FlatReader {
 public:
  /// `capacity` is the most that one `read` asks for.
  FlatReader(const Tensor& tensor, IntSpan shape, DType dtype, std::int64_t capacity) : tensor_(tensor), dtype_(dtype) {
    if (tensor.is_contiguous() && tensor.dtype() == dtype && tensor.shape() == shape) return;
    const Dims strides = broadcast_strides(tensor, shape);
    for (int dim = 0; dim < shape.rank(); ++dim) {
      if (shape[dim] > 1) append(shape[dim], strides[dim]);
    }
    buffer_ = Tensor::allocate({capacity}, dtype);
  }

  /// Valid until the next call.
  const void* read(std::int64_t first, std::int64_t count) const {
    if (!buffer_.defined()) return advanced(tensor_.raw_data(), first, size_of(dtype_));
    for (std::int64_t done = 0; done < count;) done += copy_rows(first + done, count - done, done);
    return buffer_.raw_data();
  }

 private:
  void append(std::int64_t size, std::int64_t stride) {
    if (!shape_.empty() && strides_.back() == size * stride) {
      shape_.back() *= size;
      strides_.back() = stride;
    } else {
      shape_.push_back(size);
      strides_.push_back(stride);
    }
  }

  /// Copies whole rows of one matrix, or a part of one row. Gives the number of elements.
  std::int64_t copy_rows(std::int64_t first, std::int64_t count, std::int64_t to) const {
    const int last = shape_.rank() - 1;
    OpdockTile source{tensor_.raw_data(), 0, last >= 0 ? strides_[last] : 0, to_c(tensor_.dtype())};
    std::int64_t rows = 1;
    std::int64_t columns = count;
    std::int64_t offset = first * source.column_stride;
    if (last > 0) {
      const std::int64_t width = shape_[last];
      columns = std::min(count, width - (first % width));
      if (columns == width) rows = std::min(count / width, shape_[last - 1] - (first / width % shape_[last - 1]));
      source.row_stride = strides_[last - 1];
      offset = 0;
      for (int dim = last; first > 0; first /= shape_[dim--]) offset += first % shape_[dim] * strides_[dim];
    }
    source.data = advanced(source.data, offset, size_of(tensor_.dtype()));
    const OpdockTile target{advanced(buffer_.raw_data(), to, size_of(dtype_)), columns, 1, to_c(dtype_)};
    copy_tile(&source, &target, rows, columns, 0);
    return rows * columns;
  }

  const Tensor& tensor_;
  DType dtype_;
  Dims shape_;
  Dims strides_;
  Tensor buffer_;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
