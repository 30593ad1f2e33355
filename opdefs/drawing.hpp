// Filling a tensor of any floating or complex dtype with random numbers.
#pragma once

#include <numbers>
#include <opdock/ops/draws.hpp>

namespace opdock::rules {

/// A complex tensor's parts, along a further dimension; any other tensor itself.
inline Tensor parts_of(const Tensor& tensor) {
  if (category(tensor.dtype()) != Category::complex) return tensor;
  check_rank(tensor.ndim() + 1);
  Dims shape(tensor.ndim() + 1, 2);
  Dims strides(tensor.ndim() + 1, 1);
  for (int dim = 0; dim < tensor.ndim(); ++dim) {
    shape[dim] = tensor.shape()[dim];
    strides[dim] = 2 * tensor.strides()[dim];
  }
  return tensor.as_strided(shape, strides, 0, real_part(tensor.dtype()));
}

inline Tensor fill_uniform(Tensor target, double a, double b, const Randomness& generator) {
  const Tensor parts = parts_of(target);
  random_uniform_out(parts, parts.shape(), a, b, generator, parts.dtype());
  return target;
}

/// The parts of a complex number share its variance, and each has the mean.
inline Tensor fill_normal(Tensor target, double mean, double deviation, const Randomness& generator) {
  const Tensor parts = parts_of(target);
  if (parts.dtype() != target.dtype() && deviation > 0) deviation /= std::numbers::sqrt2;
  random_normal_out(parts, parts.shape(), mean, deviation, generator, parts.dtype());
  return target;
}

}  // namespace opdock::rules
