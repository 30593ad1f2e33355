// Regular windows as strided views, for the decompositions of pools, `unfold` and `fold`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/window.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>

namespace opdock::rules {

// In each function, `window` is a Window or a Pooling over the tensor's last dimensions.

/// `shape`, grown so that it holds the padding that some window reaches.
template <class Windows>
Dims padded_shape(IntSpan shape, const Windows& window) {
  Dims padded(shape);
  for (int dim = 0; dim < window.rank; ++dim) {
    const WindowAxis& axis = window[dim];
    const std::int64_t end = std::max(axis.size, axis.cell(axis.count - 1) + axis.span());
    padded[shape.rank() - window.rank + dim] = axis.before + end;
  }
  return padded;
}

/// The cells of `padded` that are not padding.
template <class Windows>
Tensor inside_padding(const Tensor& padded, const Windows& window) {
  const int leading = padded.ndim() - window.rank;
  Dims shape(padded.shape());
  std::int64_t offset = 0;
  for (int dim = 0; dim < window.rank; ++dim) {
    shape[leading + dim] = window[dim].size;
    offset += window[dim].before * padded.strides()[leading + dim];
  }
  return padded.as_strided(shape, padded.strides(), offset);
}

/// `input` itself if no window leaves it.
template <class Windows>
Tensor padded_for(const Tensor& input, const Windows& window, const Scalar& fill) {
  const Dims shape = padded_shape(input.shape(), window);
  if (IntSpan(shape) == input.shape()) return input;
  Tensor padded = full(shape, fill, input.dtype(), input.device());
  copy_(inside_padding(padded, window), input);
  return padded;
}

/// A view of the shape `[leading..., counts..., kernel...]`.
template <class Windows>
Tensor windows_of(const Tensor& padded, const Windows& window) {
  const int leading = padded.ndim() - window.rank;
  Dims shape(padded.shape());
  Dims strides(padded.strides());
  for (int dim = 0; dim < window.rank; ++dim) {
    const WindowAxis& axis = window[dim];
    const std::int64_t step = padded.strides()[leading + dim];
    shape[leading + dim] = axis.count;
    strides[leading + dim] = axis.count > 1 ? step * axis.stride : step;
    shape.push_back(axis.kernel);
    strides.push_back(axis.kernel > 1 ? step * axis.dilation : step);
  }
  return padded.as_strided(shape, strides);
}

}  // namespace opdock::rules
