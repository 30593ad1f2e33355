// The layout of `[batch, channels, ...]` in which the channels of one position are adjacent.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/tensor.hpp>

namespace opdock {

/// Dense, with dimension 1 innermost. Under three dimensions, that is contiguous.
inline Dims channels_last_strides(IntSpan shape) {
  if (shape.rank() < 3) return contiguous_strides(shape);
  Dims strides(shape.rank(), 1);
  std::int64_t step = std::max<std::int64_t>(shape[1], 1);
  for (int dim = shape.rank() - 1; dim > 1; --dim) {
    strides[dim] = step;
    step *= std::max<std::int64_t>(shape[dim], 1);
  }
  strides[0] = step;
  return strides;
}

/// Whether it has those strides in each dimension of more than one element. It may be contiguous as well.
inline bool is_channels_last(const Tensor& tensor) {
  const Dims strides = channels_last_strides(tensor.shape());
  for (int dim = 0; dim < tensor.ndim(); ++dim) {
    if (tensor.shape()[dim] > 1 && tensor.strides()[dim] != strides[dim]) return false;
  }
  return true;
}

}  // namespace opdock
