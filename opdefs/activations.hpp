// The argument checks and composites of activations.yaml.
#pragma once

#include <opdock/args/activations.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/activations.hpp>
#include <opdock/rules.hpp>

namespace opdock::rules {

inline void finite_shrinkage(const args::softshrink& args, DType dtype) {
  if (!(args.lambd >= 0 && args.lambd <= limits_of(dtype).highest.to<double>())) {
    fail<ValueError>("lambd is ", args.lambd, ", but must be zero or more, and finite in ", dtype);
  }
}

inline Tensor leaky_by_channel(const args::prelu& args, const Tensor& out) {
  const Tensor& input = args.input;
  const Tensor& weight = args.weight;
  if (weight.dtype() != input.dtype()) {
    fail<TypeError>("'weight' is ", weight.dtype(), ", but 'input' is ", input.dtype());
  }
  const bool by_channel = weight.numel() != 1;
  if (weight.ndim() > 1 || (by_channel && (input.ndim() < 2 || weight.numel() != input.shape()[1]))) {
    fail<ValueError>("'weight' must hold one slope, or one for each index of dimension 1 of ", input.shape(),
                     ", got the shape ", weight.shape());
  }
  Dims shape(by_channel ? input.ndim() - 1 : 0, 1);
  if (by_channel) shape[0] = weight.numel();
  const Tensor slopes = weight.as_strided(shape, Dims(shape.rank(), weight.stride(0)));
  return can_be(out, input.shape(), input.dtype(), input.device()) ? leaky_relu_out(out, input, slopes)
                                                                   : leaky_relu(input, slopes);
}

}  // namespace opdock::rules
