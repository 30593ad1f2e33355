// Describing a convolution to cuDNN, and choosing the first of its engines that keeps the numerical contract.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "cudnn.hpp"
#include "library/convolve.hpp"

namespace opdock::gpu {

/// Of the input, the weight and the result.
inline constexpr std::array<std::int64_t, 3> kTensorIds{1, 2, 3};

inline cudnnDataType_t cudnn_type_of(DType dtype) {
  switch (dtype) {
    case DType::float16: return CUDNN_DATA_HALF;
    case DType::bfloat16: return CUDNN_DATA_BFLOAT16;
    case DType::float32: return CUDNN_DATA_FLOAT;
    default: return CUDNN_DATA_DOUBLE;
  }
}

inline Descriptor describe_tensor(const Tensor& tensor, std::int64_t id) {
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, cudnn_type_of(tensor.dtype()))
      .set_list<std::int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS, tensor.shape())
      .set_list<std::int64_t>(CUDNN_ATTR_TENSOR_STRIDES, tensor.strides())
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, std::int64_t{16})
      .finalize();
}

inline Descriptor describe_window(const Window& window, DType dtype) {
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, cudnn_type_of(widened(dtype)))
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, std::int64_t{window.rank})
      .set_list<std::int64_t>(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, window.list(&WindowAxis::before))
      .set_list<std::int64_t>(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, window.list(&WindowAxis::after))
      .set_list<std::int64_t>(CUDNN_ATTR_CONVOLUTION_DILATIONS, window.list(&WindowAxis::dilation))
      .set_list<std::int64_t>(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, window.list(&WindowAxis::stride))
      .finalize();
}

/// A transposed convolution is what cuDNN calls the gradient of the data. The shapes tell it the groups.
inline Descriptor describe_operation(const VendorConvolution& call) {
  struct Names {
    cudnnBackendDescriptorType_t type;
    Descriptor::Name input, weight, result, window, alpha, beta;
  };
  constexpr Names kForward{CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
                           CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA};
  constexpr Names kTransposed{CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
                              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA};
  const Names names = call.transposed ? kTransposed : kForward;
  Descriptor operation(names.type);
  operation.set(names.input, describe_tensor(call.input, kTensorIds[0]))
      .set(names.weight, describe_tensor(call.weight, kTensorIds[1]))
      .set(names.result, describe_tensor(call.result, kTensorIds[2]))
      .set(names.window, describe_window(call.window, call.input.dtype()));
  if (call.input.dtype() == DType::float64) {
    operation.set(names.alpha, 1.0).set(names.beta, call.adds ? 1.0 : 0.0);
  } else {
    operation.set(names.alpha, 1.0F).set(names.beta, call.adds ? 1.0F : 0.0F);
  }
  return operation.finalize();
}

/// Any note but these two tells of a transform, lost precision or an order that varies. Tensor cores take float32 as
/// TF32.
inline bool keeps_contract(const Descriptor& configuration, DType dtype) {
  const auto engines = configuration.get_parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  if (engines.empty()) return false;
  std::array<cudnnBackendNumericalNote_t, CUDNN_NUMERICAL_NOTE_TYPE_COUNT> room{};
  const auto notes = engines.front().get<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, room);
  return notes && std::ranges::all_of(*notes, [&](cudnnBackendNumericalNote_t note) {
           return note == CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP ||
                  (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && dtype != DType::float32);
         });
}

struct CudnnPlan {
  Descriptor execution;
  std::int64_t workspace_bytes;

  static std::optional<CudnnPlan> find(cudnnHandle_t handle, const VendorConvolution& call) {
    constexpr std::size_t kMostEngines = 128;
    const DType dtype = call.input.dtype();
    const std::int64_t most_bytes =
        (32 << 20) + 2 * (call.input.numel() + call.weight.numel() + call.result.numel()) * size_of(dtype);
    const Descriptor graph = Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                                 .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle)
                                 .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, describe_operation(call))
                                 .finalize();
    for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_INSTANT, CUDNN_HEUR_MODE_FALLBACK}) {
      const Descriptor ranking = Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                     .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                     .set(CUDNN_ATTR_ENGINEHEUR_MODE, mode)
                                     .finalize();
      for (const Descriptor& configuration :
           ranking.get_parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, kMostEngines)) {
        if (!keeps_contract(configuration, dtype)) continue;
        CudnnPlan plan{Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                           .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, handle)
                           .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration)
                           .finalize(),
                       0};
        const auto known = plan.execution.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                              std::span<std::int64_t>(&plan.workspace_bytes, 1));
        if (known && plan.workspace_bytes <= most_bytes) return plan;
      }
    }
    return std::nullopt;
  }
};

}  // namespace opdock::gpu
