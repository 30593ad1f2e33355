// Rearranging elements with `copy_`, between views whose dimensions need not be those of the two tensors.
#pragma once

#include <cstdint>
#include <opdock/ops/copies.hpp>
#include <opdock/tensor.hpp>

namespace opdock::rules {

/// A block of elements, as it lies in a target and in a source.
class CopiedBox {
 public:
  /// Adds a dimension, along which each side steps by its stride.
  CopiedBox& along(std::int64_t size, std::int64_t target_stride, std::int64_t source_stride) {
    if (size == 1) return *this;
    shape_.push_back(size);
    target_strides_.push_back(target_stride);
    source_strides_.push_back(source_stride);
    is_empty_ |= size == 0;
    return *this;
  }

  /// Moves the first element on each side.
  CopiedBox& shift(std::int64_t target_offset, std::int64_t source_offset) {
    target_offset_ += target_offset;
    source_offset_ += source_offset;
    return *this;
  }

  bool is_empty() const { return is_empty_; }

  void copy(const Tensor& target, const Tensor& source) const {
    if (is_empty_) return;
    copy_(target.as_strided(shape_, target_strides_, target_offset_),
          source.as_strided(shape_, source_strides_, source_offset_));
  }

 private:
  Dims shape_;
  Dims target_strides_;
  Dims source_strides_;
  std::int64_t target_offset_ = 0;
  std::int64_t source_offset_ = 0;
  bool is_empty_ = false;
};

/// Fills `target`, each of whose dimensions is cut into `parts`, with one copy for each combination of them.
/// `extend(box, dim, part)` adds that part of that dimension to the box, and may leave it empty.
template <class Extend>
void copy_in_parts(const Tensor& target, const Tensor& source, int parts, const Extend& extend, int dim = 0,
                   const CopiedBox& outer = {}) {
  if (dim == target.ndim()) {
    outer.copy(target, source);
    return;
  }
  for (int part = 0; part < parts; ++part) {
    CopiedBox box = outer;
    extend(box, dim, part);
    if (!box.is_empty()) copy_in_parts(target, source, parts, extend, dim + 1, box);
  }
}

}  // namespace opdock::rules
