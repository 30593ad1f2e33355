// The short cut for elementwise calls on an accelerator, where the host's time between two launches sets the pace.
#include <bit>

#include "device/types.hpp"
#include "dispatch/by_layout.hpp"
#include "dispatch/entry.hpp"
#include "dispatch/inference.hpp"
#include "dispatch/kernel_call.hpp"
#include "dispatch/plain_operands.hpp"
#include "dispatch/shadow.hpp"
#include "dispatch/staging.hpp"

namespace opdock::core {
namespace {

/// Null unless the first operand is a plain tensor on an accelerator that has a kernel for it as it is.
const Candidate* direct_candidate(const OpdockOp& op, const OpdockValue& first) {
  if (first.kind != OPDOCK_VALUE_TENSOR || first.as.tensor == nullptr) return nullptr;
  const OpdockTensor& model = *first.as.tensor;
  if (!is_accelerator(model.device) || !is_plain(first, model.device) || model.numel == 0) return nullptr;
  const Routes* routes = published_routes(op, model.device.type);
  if (routes == nullptr || !routes->by_dtype[model.dtype].is_direct) return nullptr;
  return is_shadowing() ? nullptr : &routes->by_dtype[model.dtype].candidates.front();
}

/// Not `defined()` unless the number leaves the dtype as it is, and needs no check of its range and no rounding.
Tensor plain_scalar(const OpdockOp& op, const OpdockValue& number, DType dtype) {
  const bool integer = number.kind == OPDOCK_VALUE_INT;
  if (dtype == DType::int64 && integer) return host_scalar(number, dtype);
  if (category(dtype) != Category::floating || !(integer || number.kind == OPDOCK_VALUE_FLOAT)) return {};
  if (!is_half(dtype)) return host_scalar(number, dtype);
  return keeps_operands_unrounded(op) ? host_scalar(number, DType::float32) : Tensor();
}

/// The one operand that may be a number.
struct HostScalar {
  Tensor tensor;
  int index = 0;
};

bool are_plain(const OpdockOp& op, const Candidate& candidate, const OpdockTensor& model, const OpdockValue* args,
               HostScalar& scalar) {
  const DType dtype = candidate.dtype;
  for (int index = 0; index < op.def.arg_count; ++index) {
    const bool is_condition = (op.condition_args >> index & 1) != 0;
    if ((op.tensor_args >> index & 1) == 0) {
      if (!is_plain_setting(op.args[index], args[index], dtype)) return false;
    } else if (!is_plain_like(args[index], model, is_condition ? DType::boolean : dtype)) {
      if (scalar.tensor.defined() || is_condition || !takes_host_scalars(candidate)) return false;
      scalar = {.tensor = plain_scalar(op, args[index], dtype), .index = index};
      if (!scalar.tensor.defined()) return false;
    }
  }
  return true;
}

/// False, with nothing written, if the call needs more than this.
bool try_launch(const OpdockOp& op, const Candidate& candidate, const OpdockTensor& model, OpdockValue* args,
                OpdockValue& slot) {
  HostScalar scalar;
  if (!are_plain(op, candidate, model, args, scalar)) return false;
  if (op.def.check != nullptr && op.def.check(args, model.dtype) != OPDOCK_OK) return false;

  const DType result_dtype = op.result_dtype(candidate.dtype);
  const bool has_out = slot.kind != OPDOCK_VALUE_DEFAULT;
  if (has_out && !(is_plain_like(slot, model, result_dtype) && is_safe_output(op, args, *slot.as.tensor))) return false;
  const IntSpan shape(model.shape, model.ndim);
  Tensor made = has_out ? Tensor() : allocate_tensor(shape, result_dtype, model.device);
  OpdockTensor* const result = has_out ? slot.as.tensor : made.handle();
  if (scalar.tensor.defined()) args[scalar.index] = Value(scalar.tensor);
  if (!run_kernel(op, candidate, model.device, args, &result)) return false;
  slot.kind = OPDOCK_VALUE_TENSOR;
  if (!has_out) slot.as.tensor = made.release();
  return true;
}

}  // namespace

[[gnu::noinline]] OpdockStatus launch_directly(const OpdockOp* op, const OpdockValue* args,
                                               OpdockValue* slots) noexcept {
  const OpdockValue& first = args[std::countr_zero(op->tensor_args & ~op->condition_args)];
  bool launched = false;
  const Candidate* candidate = direct_candidate(*op, first);
  if (candidate != nullptr && !has_foreign_layout(*op, args, op->def.arg_count)) {
    const OpdockStatus status = in_name_of(*op, [&] {
      launched = try_launch(*op, *candidate, *first.as.tensor, Arguments(*op, args, op->def.arg_count).data(), *slots);
    });
    if (status != OPDOCK_OK) return status;
  }
  return launched ? OPDOCK_OK : call_in_full(op, args, op->def.arg_count, slots);
}

}  // namespace opdock::core
