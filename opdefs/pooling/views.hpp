// Regular windows as strided views, for the decompositions of pools and `unfold`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/window.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>

namespace opdock::rules {

/// Leaves each window of a pool the same cells, with no more padding than a few times the size. `before` may become
/// negative.
inline void drop_idle_padding(WindowAxis& axis) {
  // Only `ceil_mode` puts two windows far apart. The first then reaches past the end, and can start later.
  if (axis.count == 2 && axis.cell(0) + axis.span() >= axis.size) {
    const std::int64_t skipped = std::min(axis.before, axis.stride - 1) / axis.dilation * axis.dilation;
    axis.before -= skipped;
    axis.stride -= skipped;
  }
  const WindowRange taps{axis.taps_inside(axis.count - 1).begin, axis.taps_inside(0).end};
  axis.before = taps.size() > 0 ? -axis.cell(0, taps.begin) : -axis.size;
  axis.kernel = std::max<std::int64_t>(taps.size(), 1);
}

// In each function, `window` is a Window or a Pooling over the tensor's last dimensions.

/// `input` with the padding that some window reaches, or itself if no window leaves it.
template <class Windows>
Tensor padded_for(const Tensor& input, const Windows& window, const Scalar& fill) {
  const int leading = input.ndim() - window.rank;
  const auto before = [&](int dim) { return std::max<std::int64_t>(window[dim].before, 0); };
  Dims shape(input.shape());
  for (int dim = 0; dim < window.rank; ++dim) {
    const WindowAxis& axis = window[dim];
    shape[leading + dim] = before(dim) + std::max(axis.size, axis.cell(axis.count - 1) + axis.span());
  }
  if (IntSpan(shape) == input.shape()) return input;
  Tensor padded = full(shape, fill, input.dtype(), input.device());
  std::int64_t offset = 0;
  for (int dim = 0; dim < window.rank; ++dim) offset += before(dim) * padded.strides()[leading + dim];
  copy_(padded.as_strided(input.shape(), padded.strides(), offset), input);
  return padded;
}

/// A view of the shape `[leading..., counts..., kernel...]`.
template <class Windows>
Tensor windows_of(const Tensor& padded, const Windows& window) {
  const int leading = padded.ndim() - window.rank;
  Dims shape(padded.shape());
  Dims strides(padded.strides());
  std::int64_t offset = 0;
  for (int dim = 0; dim < window.rank; ++dim) {
    const WindowAxis& axis = window[dim];
    const std::int64_t step = padded.strides()[leading + dim];
    shape[leading + dim] = axis.count;
    strides[leading + dim] = axis.count > 1 ? step * axis.stride : step;
    shape.push_back(axis.kernel);
    strides.push_back(axis.kernel > 1 ? step * axis.dilation : step);
    offset += std::max<std::int64_t>(axis.cell(0), 0) * step;
  }
  return padded.as_strided(shape, strides, offset);
}

}  // namespace opdock::rules
