// Helpers for composites that write their result in several steps.
#pragma once

#include <opdock/overlap.hpp>
#include <opdock/rules.hpp>
#include <opdock/tensor.hpp>

namespace opdock::rules {

/// Whether the caller's `out` can hold a result of `shape`, and of the dtype and device of `input`, while that is read.
inline bool can_write_beside(const Tensor& out, IntSpan shape, const Tensor& input) {
  return can_be(out, shape, input.dtype(), input.device()) && !may_overlap(out, input);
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
