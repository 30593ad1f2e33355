// For the few small files that include libtorch's headers, which compile slowly.
#pragma once

#include <ATen/ops/from_blob.h>

#include <opdock/tensor.hpp>

namespace opdock::bench {

inline at::IntArrayRef libtorch_list(IntSpan list) { return {list.data(), list.size()}; }

/// A view of a float32 or bfloat16 tensor, which it keeps alive.
inline at::Tensor libtorch_view(const Tensor& tensor) {
  return at::from_blob(
      tensor.raw_data(), libtorch_list(tensor.shape()), libtorch_list(tensor.strides()), [tensor](void*) {},
      tensor.dtype() == DType::float32 ? at::kFloat : at::kBFloat16);
}

}  // namespace opdock::bench
