// One convolution of a model, with its operands.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>

#include "layers.hpp"

namespace opdock::bench {

struct ConvolutionLayer {
  const char* name;
  int rank;
  std::int64_t channels, filters, size, kernel, stride, padding;
  std::int64_t groups = 1;
  bool transposed = false;
};

struct ConvolutionCall : ConvolutionLayer {
  Tensor input, weight, bias;
};

Work convolution_by_libtorch(const ConvolutionCall& call);

}  // namespace opdock::bench
