// Helpers for composites that write their result in several steps.
#pragma once

#include <cstdint>
#include <opdock/rules.hpp>
#include <opdock/tensor.hpp>
#include <utility>

namespace opdock::rules {

/// Whether the spans of memory that hold the two tensors meet.
inline bool spans_meet(const Tensor& first, const Tensor& second) {
  const auto span_of = [](const Tensor& tensor) {
    const std::int64_t size = size_of(tensor.dtype());
    auto begin = reinterpret_cast<std::intptr_t>(tensor.raw_data());
    std::intptr_t end = begin + size;
    for (int dim = 0; dim < tensor.ndim(); ++dim) {
      const std::int64_t reach = (tensor.shape()[dim] - 1) * tensor.strides()[dim] * size;
      (reach < 0 ? begin : end) += reach;
    }
    return std::pair(begin, end);
  };
  if (first.numel() == 0 || second.numel() == 0) return false;
  const auto [first_begin, first_end] = span_of(first);
  const auto [second_begin, second_end] = span_of(second);
  return first_begin < second_end && second_begin < first_end;
}

/// Whether the caller's `out` can hold a result of `shape`, and of the dtype and device of `input`, while that is read.
inline bool can_write_beside(const Tensor& out, IntSpan shape, const Tensor& input) {
  return can_be(out, shape, input.dtype(), input.device()) && !spans_meet(out, input);
}

/// `out` if it can, or else a new contiguous tensor.
inline Tensor out_or_new(const Tensor& out, IntSpan shape, const Tensor& input) {
  return can_write_beside(out, shape, input) ? out : Tensor::allocate(shape, input.dtype(), input.device());
}

/// Likewise for a result with the shape and the order of strides of `input`.
inline Tensor out_or_like(const Tensor& out, const Tensor& input) {
  return can_write_beside(out, input.shape(), input) ? out : input.allocate_like(input.dtype(), input.device());
}

}  // namespace opdock::rules
