// Reads and writes the elements of CPU tensors in plain C++, so that no kernel takes part in its own trial.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <opdock/value.hpp>

namespace opdock::cases {

using Complex = std::complex<double>;

/// Walks a tensor in row-major order, as if it were broadcast to `shape`.
class Cursor {
 public:
  Cursor(const Tensor& tensor, IntSpan shape)
      : address_(static_cast<std::byte*>(tensor.raw_data())),
        dtype_(tensor.dtype()),
        shape_(shape),
        strides_(broadcast_strides(tensor, shape)),
        index_(shape.rank(), 0) {}
  explicit Cursor(const Tensor& tensor) : Cursor(tensor, tensor.shape()) {}

  void advance() {
    for (int dim = shape_.rank() - 1; dim >= 0; --dim) {
      const std::int64_t step = strides_[dim] * size_of(dtype_);
      if (++index_[dim] < shape_[dim]) {
        address_ += step;
        return;
      }
      address_ -= step * (shape_[dim] - 1);
      index_[dim] = 0;
    }
  }

  IntSpan index() const { return index_; }
  std::byte* address() const { return address_; }
  /// A bool is read as the integer in its byte, which shows one that is neither 0 nor 1.
  Scalar get() const;
  /// Converts as `static_cast` does.
  void set(const Scalar& number) const;

 private:
  std::byte* address_;
  DType dtype_;
  Dims shape_;
  Dims strides_;
  Dims index_;
};

/// The nearest number of a floating dtype, or of the parts of a complex one.
double round_to(DType dtype, double number);

/// A contiguous copy; for a sparse tensor, of its parts.
Tensor dense_copy(const Tensor& tensor);
/// Likewise in another dtype.
Tensor converted(const Tensor& tensor, DType dtype);
/// Likewise with the magnitude of each element.
Tensor magnitudes(const Tensor& tensor);

}  // namespace opdock::cases
