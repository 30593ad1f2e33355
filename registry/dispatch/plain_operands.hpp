// What the short cuts ask of a call's arguments. A plain tensor is contiguous, and on the call's device.
#pragma once

#include <cstdint>

#include "dispatch/arguments.hpp"
#include "tensor/record.hpp"

namespace opdock::core {

inline bool is_plain(const OpdockValue& value, Device device = kCpu) {
  const OpdockTensor* tensor = value.as.tensor;
  return value.kind == OPDOCK_VALUE_TENSOR && tensor != nullptr &&
         (tensor->flags & (OPDOCK_TENSOR_CONTIGUOUS | OPDOCK_TENSOR_PLACEHOLDER)) == OPDOCK_TENSOR_CONTIGUOUS &&
         Device(tensor->device) == device;
}

inline bool is_plain_in_shape_of(const OpdockValue& value, const OpdockTensor& model) {
  if (!is_plain(value, model.device)) return false;
  const OpdockTensor& tensor = *value.as.tensor;
  if (tensor.numel != model.numel || tensor.ndim != model.ndim) return false;
  // With equal counts that are not zero, the first sizes agree if the others do.
  for (int dim = 1; dim < model.ndim; ++dim) {
    if (tensor.shape[dim] != model.shape[dim]) return false;
  }
  return true;
}

inline bool is_plain_like(const OpdockValue& value, const OpdockTensor& model, DType dtype) {
  return is_plain_in_shape_of(value, model) && value.as.tensor->dtype == to_c(dtype);
}

/// For an argument of the right kind.
inline bool is_plain_setting(const OpdockArgDef& arg, const OpdockValue& value, DType dtype) {
  if (value.kind == OPDOCK_VALUE_INT) return true;
  if (value.kind == OPDOCK_VALUE_FLOAT && category(dtype) >= Category::floating) return true;
  return arg.type != OPDOCK_TYPE_SCALAR && arg.if_none == OPDOCK_LIMIT_UNSET;
}

inline bool lie_apart(const OpdockTensor& a, const OpdockTensor& b) {
  const auto address_of = [](const OpdockTensor& tensor) { return reinterpret_cast<std::intptr_t>(tensor.data); };
  const auto bytes_of = [](const OpdockTensor& tensor) {
    return tensor.numel * size_of(static_cast<DType>(tensor.dtype));
  };
  const std::intptr_t distance = address_of(a) - address_of(b);
  return distance >= bytes_of(b) || -distance >= bytes_of(a);
}

inline bool is_safe_output(const OpdockOp& op, const OpdockValue* args, const OpdockTensor& out) {
  bool safe = op.is(OPDOCK_OP_HAS_OUT) && is_writable(out);
  for_each_bit(op.tensor_args, [&](int index) {
    if (args[index].kind != OPDOCK_VALUE_TENSOR) return;
    const OpdockTensor& input = *args[index].as.tensor;
    safe &= lie_apart(input, out) || (input.data == out.data && input.dtype == out.dtype && !op.has_divisor);
  });
  return safe;
}

}  // namespace opdock::core
