#include <ATen/ops/convolution.h>
#include <c10/core/InferenceMode.h>

#include "convolutions.hpp"
#include "layers_libtorch.hpp"

namespace opdock::bench {

Work convolution_by_libtorch(const ConvolutionCall& call) {
  return
      [call, input = libtorch_view(call.input), weight = libtorch_view(call.weight), bias = libtorch_view(call.bias)] {
        const c10::InferenceMode without_autograd;
        at::convolution(input, weight, bias, call.stride, call.padding, 1, call.transposed, 0, call.groups);
      };
}

}  // namespace opdock::bench
