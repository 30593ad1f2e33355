// The convolutions of real models. Weights are contiguous, as files hold them, and no side may keep them in another
// form.
#include "convolutions.hpp"

#include <fmt/format.h>

#include <array>
#include <opdock/ops/convolutions.hpp>
#include <utility>

#include "layers_onednn.hpp"

namespace opdock::bench {
namespace {

// Name, rank, channels, filters, size, kernel, stride, padding, groups, transposed.
constexpr std::array<ConvolutionLayer, 18> kLayers{{
    {"resnet_stem", 2, 3, 64, 224, 7, 2, 3},
    {"resnet18_56", 2, 64, 64, 56, 3, 1, 1},
    {"resnet18_56_down", 2, 64, 128, 56, 3, 2, 1},
    {"resnet18_28", 2, 128, 128, 28, 3, 1, 1},
    {"resnet18_14", 2, 256, 256, 14, 3, 1, 1},
    {"resnet18_14_skip", 2, 256, 512, 14, 1, 2, 0},
    {"resnet18_7", 2, 512, 512, 7, 3, 1, 1},
    {"resnet50_56_in", 2, 256, 64, 56, 1, 1, 0},
    {"resnet50_56_out", 2, 64, 256, 56, 1, 1, 0},
    {"resnet50_14_in", 2, 1024, 256, 14, 1, 1, 0},
    {"resnet50_7_out", 2, 512, 2048, 7, 1, 1, 0},
    {"mobilenet_112", 2, 32, 32, 112, 3, 1, 1, 32},
    {"mobilenet_56_down", 2, 144, 144, 56, 3, 2, 1, 144},
    {"mobilenet_14", 2, 384, 384, 14, 3, 1, 1, 384},
    {"vit_patches", 2, 3, 768, 224, 16, 16, 0},
    {"whisper_tiny", 1, 80, 384, 3000, 3, 1, 1},
    {"unet3d", 3, 32, 32, 16, 3, 1, 1},
    {"dcgan", 2, 128, 64, 16, 4, 2, 1, 1, true},
}};

ConvolutionCall call_of(const ConvolutionLayer& layer, DType dtype, std::int64_t batch, bool channels_last) {
  Dims input{batch, layer.channels};
  input.append(Dims(layer.rank, layer.size));
  Dims weight{layer.transposed ? layer.channels : layer.filters,
              (layer.transposed ? layer.filters : layer.channels) / layer.groups};
  weight.append(Dims(layer.rank, layer.kernel));
  return {layer, random_operand(input, dtype, channels_last), random_operand(weight, dtype),
          random_operand({layer.filters}, dtype)};
}

Tensor result_of(const ConvolutionCall& call) {
  return convolution(call.input, call.weight, call.bias, call.stride, call.padding, 1, call.transposed, 0, call.groups);
}

Work by_opdock(const ConvolutionCall& call) {
  return [call] { result_of(call); };
}

/// With `AnyImages`, it computes in the layouts that it prefers, between reorders.
template <bool AnyImages>
Work by_onednn(const ConvolutionCall& call) {
  Dims shape(call.weight.shape());
  Dims strides(call.weight.strides());
  if (call.groups > 1) {
    shape[0] /= call.groups;
    strides.insert(0, shape[0] * strides[0]);
    shape.insert(0, call.groups);
  }
  if (call.transposed) {
    std::swap(shape[shape.rank() - call.rank - 2], shape[shape.rank() - call.rank - 1]);
    std::swap(strides[shape.rank() - call.rank - 2], strides[shape.rank() - call.rank - 1]);
  }
  const Tensor weight = call.weight.as_strided(shape, strides);
  const Tensor result = result_of(call);
  const auto describe = [&]<class Primitive>(dnnl::algorithm algorithm) -> dnnl::primitive_desc {
    const dnnl::memory::dims padding(call.rank, call.padding);
    return typename Primitive::primitive_desc(onednn_engine(), dnnl::prop_kind::forward_inference, algorithm,
                                              onednn_layout(call.input, AnyImages), onednn_layout(weight, true),
                                              onednn_layout(call.bias), onednn_layout(result, AnyImages),
                                              dnnl::memory::dims(call.rank, call.stride), padding, padding, {}, true);
  };
  return onednn_work(
      call.transposed ? describe.template operator()<dnnl::deconvolution_forward>(dnnl::algorithm::deconvolution_direct)
                      : describe.template operator()<dnnl::convolution_forward>(dnnl::algorithm::convolution_direct),
      {{DNNL_ARG_SRC, call.input}, {DNNL_ARG_WEIGHTS, weight}, {DNNL_ARG_BIAS, call.bias}, {DNNL_ARG_DST, result}});
}

void enter_sides(const ConvolutionLayer& layer, DType dtype, std::int64_t batch, bool channels_last) {
  const std::string contest = fmt::format("conv_{}:{}:{}:{}", layer.name, dtype == DType::float32 ? "f32" : "bf16",
                                          batch, channels_last ? "nhwc" : "nchw");
  for (const auto& [side, work] : {std::pair{"opdock", &by_opdock},
                                   {"libtorch", &convolution_by_libtorch},
                                   {"oneDNN", &by_onednn<false>},
                                   {"oneDNN+reorders", &by_onednn<true>}}) {
    enter_layer(contest, side, [=, work = work] { return work(call_of(layer, dtype, batch, channels_last)); });
  }
}

}  // namespace

void enter_convolutions() {
  for (const ConvolutionLayer& layer : kLayers) {
    for (const DType dtype : {DType::float32, DType::bfloat16}) {
      for (const std::int64_t batch : {1, 8}) {
        for (const bool channels_last : {false, true}) enter_sides(layer, dtype, batch, channels_last);
      }
    }
  }
}

}  // namespace opdock::bench
