// The short cut for the commonest call: small contiguous CPU operands of one shape and dtype. It does nothing that
// call_in_full would not, and leaves every other case, and every error but the kernel's, to that.
#include <array>
#include <bit>

#include "dispatch/entry.hpp"
#include "dispatch/report.hpp"
#include "loop/tiling.hpp"
#include "support/messages.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

bool is_plain(const OpdockValue& value) {
  const OpdockTensor* tensor = value.as.tensor;
  return value.kind == OPDOCK_VALUE_TENSOR && tensor != nullptr && (tensor->flags & OPDOCK_TENSOR_CONTIGUOUS) != 0 &&
         tensor->device.type == OPDOCK_DEVICE_CPU;
}

bool is_plain_like(const OpdockValue& value, const OpdockTensor& model, DType dtype) {
  if (!is_plain(value)) return false;
  const OpdockTensor& tensor = *value.as.tensor;
  if (tensor.dtype != to_c(dtype) || tensor.numel != model.numel || tensor.ndim != model.ndim) return false;
  // With equal counts that are not zero, the first sizes agree if the others do.
  for (int dim = 1; dim < model.ndim; ++dim) {
    if (tensor.shape[dim] != model.shape[dim]) return false;
  }
  return true;
}

bool is_plain_setting(const OpdockOp& op, int index, const OpdockValue& value, DType dtype) {
  if ((op.ready_kinds[index] & kind_bit(value.kind)) == 0) return false;
  if (value.kind == OPDOCK_VALUE_INT) return true;
  if (value.kind == OPDOCK_VALUE_FLOAT && category(dtype) >= Category::floating) return true;
  const OpdockArgDef& arg = op.args[index];
  return arg.type != OPDOCK_TYPE_SCALAR && arg.if_none == OPDOCK_LIMIT_UNSET;
}

bool is_safe_output(const OpdockOp& op, const OpdockValue* args, const OpdockTensor& out) {
  const auto address_of = [](const OpdockTensor& tensor) { return reinterpret_cast<std::intptr_t>(tensor.data); };
  const auto bytes_of = [](const OpdockTensor& tensor) {
    return tensor.numel * size_of(static_cast<DType>(tensor.dtype));
  };
  bool safe = (out.flags & OPDOCK_TENSOR_READ_ONLY) == 0;
  for_each_bit(op.tensor_args, [&](int index) {
    const OpdockTensor& input = *args[index].as.tensor;
    const std::intptr_t distance = address_of(input) - address_of(out);
    safe &= distance >= bytes_of(out) || -distance >= bytes_of(input) ||
            (distance == 0 && input.dtype == out.dtype && !op.has_divisor);
  });
  return safe;
}

}  // namespace

OpdockStatus call_directly(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                           OpdockValue* slots) noexcept {
  const auto in_full = [&] { return call_in_full(op, args, count, slots); };
  const Routes* routes = published_routes(*op, OPDOCK_DEVICE_CPU);
  if (routes == nullptr || count != op->def.arg_count || is_observed()) return in_full();
  const OpdockValue& first = args[std::countr_zero(op->tensor_args & ~op->condition_args)];
  if (!is_plain(first)) return in_full();

  const OpdockTensor& model = *first.as.tensor;
  const auto dtype = static_cast<DType>(model.dtype);
  const OpdockBlockFn block = routes->by_dtype[model.dtype].direct_block;
  if (block == nullptr || model.numel == 0 || wants_threads(model.numel, work_per_element(op->def.cost, dtype))) {
    return in_full();
  }

  std::array<const void*, OPDOCK_MAX_OPERANDS> inputs;
  const void** next_input = inputs.data();
  for (int index = 0; index < count; ++index) {
    if ((op->tensor_args >> index & 1) == 0) {
      if (!is_plain_setting(*op, index, args[index], dtype)) return in_full();
      continue;
    }
    const DType expected = (op->condition_args >> index & 1) != 0 ? DType::boolean : dtype;
    if (&args[index] != &first && !is_plain_like(args[index], model, expected)) return in_full();
    *next_input++ = args[index].as.tensor->data;
  }
  if (op->def.check != nullptr && op->def.check(args, model.dtype) != OPDOCK_OK) return in_full();

  const DType result_dtype = op->result_dtype(dtype);
  OpdockStatus status = OPDOCK_OK;
  if (slots->kind != OPDOCK_VALUE_DEFAULT) {
    if (!is_plain_like(*slots, model, result_dtype) || !is_safe_output(*op, args, *slots->as.tensor)) return in_full();
    status = block(inputs.data(), slots->as.tensor->data, model.numel, args, 0);
  } else {
    status = guard([&] {
      OpdockTensor* result = allocate_like(model, result_dtype);
      const OpdockStatus computed = block(inputs.data(), result->data, model.numel, args, 0);
      if (computed == OPDOCK_OK) {
        slots->kind = OPDOCK_VALUE_TENSOR;
        slots->as.tensor = result;
      } else {
        release(result);
      }
      return computed;
    });
  }
  return status == OPDOCK_OK ? status : blame(op->name, status);
}

}  // namespace opdock::core
