// Checks of broadcasting whose errors name the argument at fault.
#pragma once

#include <opdock/tensor.hpp>
#include <string_view>

namespace opdock::rules {

inline void require_broadcast_to(std::string_view name, const Tensor& tensor, IntSpan shape) {
  try {
    broadcast_strides(tensor, shape);
  } catch (const ValueError& error) {
    fail<ValueError>("in '", name, "', ", error.what());
  }
}

/// The shape to which `tensor` and `shape` broadcast together.
inline Dims broadcast_with(std::string_view name, const Tensor& tensor, IntSpan shape) {
  Dims common(shape);
  try {
    broadcast_into(common, tensor.shape());
  } catch (const ValueError& error) {
    fail<ValueError>("in '", name, "', ", error.what());
  }
  return common;
}

}  // namespace opdock::rules
