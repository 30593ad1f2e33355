// Where the elements of strided tensors lie, and whether they meet.
#pragma once

#include <cstdint>
#include <opdock/overlap.hpp>
#include <opdock/tensor.hpp>

namespace opdock::core {

inline bool is_aligned(const void* data, DType dtype) {
  return (reinterpret_cast<std::uintptr_t>(data) & (size_of(real_part(dtype)) - 1)) == 0;
}
void check_aligned(const void* data, DType dtype);

/// The dimensions from the one with the smallest stride to the one with the largest. Those whose stride says nothing,
/// being of size 1 or broadcast, keep their row-major place.
Dims innermost_first(const OpdockTensor& tensor);

Dims dense_strides_like(IntSpan shape, const OpdockTensor& model);

/// Whether the elements fill the memory from the first on, in any order of dimensions.
bool has_no_gaps(const Tensor& tensor);

/// Views with gaps may interleave, so of those only two that start together are known to meet.
bool surely_overlap(const Tensor& a, const Tensor& b);

/// The bytes from the first to the last, relative to its data. Nothing if it is empty.
inline ByteRange span_of(const Tensor& tensor) {
  if (tensor.is_contiguous()) return {.begin = 0, .end = tensor.numel() * size_of(tensor.dtype())};
  return byte_range(tensor.shape(), tensor.strides().data(), tensor.dtype());
}

/// For two of one shape: whether they have the same strides wherever those are used.
bool has_same_steps(const Tensor& a, const Tensor& b);

inline bool has_same_geometry(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && a.strides() == b.strides();
}

/// True if each index addresses the same bytes in both.
bool is_same_view(const Tensor& a, const Tensor& b);

/// True if a zero stride makes several of its elements one.
bool repeats_elements(const Tensor& tensor);

/// False if each stride leaps all that the smaller ones reach, so that no two elements can be one.
bool may_repeat_elements(const Tensor& tensor);

bool has_negative_stride(const Tensor& tensor);

}  // namespace opdock::core
