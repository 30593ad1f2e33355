// Where the elements of strided tensors lie, and whether they meet.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>

namespace opdock::core {

/// Relative to a data pointer; `end` is past the last byte.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// What a non-empty tensor that starts `offset` elements past the pointer spans. Throws if that overflows.
inline ByteRange byte_range(IntSpan shape, const std::int64_t* strides, DType dtype, std::int64_t offset = 0) {
  ByteRange range{.begin = offset, .end = offset};
  bool overflow = false;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    std::int64_t reach = 0;
    overflow |= __builtin_mul_overflow(shape[dim] - 1, strides[dim], &reach);
    if (reach < 0) {
      overflow |= __builtin_add_overflow(range.begin, reach, &range.begin);
    } else {
      overflow |= __builtin_add_overflow(range.end, reach, &range.end);
    }
  }
  overflow |= __builtin_add_overflow(range.end, 1, &range.end);
  overflow |= __builtin_mul_overflow(range.begin, size_of(dtype), &range.begin);
  overflow |= __builtin_mul_overflow(range.end, size_of(dtype), &range.end);
  if (overflow) fail<ValueError>("the strides ", IntSpan(strides, shape.size()), " reach past 2^63 bytes");
  return range;
}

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

/// True if their address ranges meet, even where their elements interleave.
bool may_overlap(const Tensor& a, const Tensor& b);

/// True if each index addresses the same bytes in both.
bool is_same_view(const Tensor& a, const Tensor& b);

/// True if a zero stride makes several of its elements one.
bool repeats_elements(const Tensor& tensor);

bool has_negative_stride(const Tensor& tensor);

}  // namespace opdock::core
