// The argument checks and composites of activations.yaml.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <opdock/args/activations.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/activations.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/rules.hpp>

namespace opdock::rules {

inline void finite_shrinkage(const args::softshrink& args, DType dtype) {
  if (!(args.lambd >= 0 && args.lambd <= limits_of(dtype).highest.to<double>())) {
    fail<ValueError>("lambd is ", args.lambd, ", but must be zero or more, and finite in ", dtype);
  }
}

/// Repeats the slopes over the innermost dimensions of a much larger input, so that both are read in long runs.
inline Tensor spread_slopes(const Tensor& slopes, const Tensor& input) {
  constexpr std::int64_t kLongRun = 256;
  constexpr std::int64_t kMostSpread = 32 << 10;
  if (input.numel() < kMostSpread || std::abs(input.strides()[1]) >= kLongRun) return slopes;
  Dims shape(input.shape());
  for (int dim = 0; dim < input.ndim(); ++dim) {
    if (std::abs(input.strides()[dim]) >= kLongRun) shape[dim] = 1;
  }
  if (count_elements(shape) > std::min(kMostSpread, input.numel() / 16)) return slopes;
  return copy_(input.as_strided(shape, input.strides()).allocate_like(input.dtype(), input.device()), slopes);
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
  Tensor slopes = weight.as_strided(shape, Dims(shape.rank(), weight.stride(0)));
  if (by_channel && weight.device() == input.device()) slopes = spread_slopes(slopes, input);
  return can_be(out, input.shape(), input.dtype(), input.device()) ? leaky_relu_out(out, input, slopes)
                                                                   : leaky_relu(input, slopes);
}

}  // namespace opdock::rules
