// Releasing the GIL only for long calls and devices: taking it back from a busy thread can cost milliseconds.
#pragma once

#include <algorithm>
#include <opdock/value.hpp>
#include <span>
#include <string_view>

#include "capturing.hpp"
#include "gil.hpp"

namespace opdock::python {

/// Some ten microseconds, counted in elements of `add`.
inline constexpr int kLongWork = 1 << 16;

/// A rough guess from the schema and the bound arguments, in the unit of kLongWork.
double estimate_work(const OpdockOpDef& def, const OpdockValue* args);

/// A bound on that guess, over the product of the element counts of a call's tensors and the items of its lists.
double most_work_per_bulk(const OpdockOpDef& def);

/// A built-in composite that calls no op, such as `empty`. An outside one may compute by itself.
bool only_allocates(const OpdockOpDef& def);

/// A view copies only to rearrange a strided input, or because more than sizes and dimensions are asked of it.
inline bool is_sure_to_share(std::span<const OpdockValue> args) {
  const auto is_geometry = [](const OpdockValue& value) {
    return value.kind == OPDOCK_VALUE_INT || value.kind == OPDOCK_VALUE_INTS;
  };
  return !args.empty() && args[0].kind == OPDOCK_VALUE_TENSOR && read<Tensor>(args[0]).is_contiguous() &&
         std::ranges::all_of(args.subspan(1), is_geometry);
}

/// Whether a call may use an accelerator, and so wait for it.
inline bool may_wait(const OpdockOpDef& def, const OpdockValue* args, const OpdockValue* results) {
  const auto is_there = [](const Tensor& tensor) { return is_accelerator(tensor.device()); };
  for (int index = 0; index < def.arg_count; ++index) {
    const OpdockValue& value = args[index];
    if (value.kind == OPDOCK_VALUE_TENSOR) {
      if (is_accelerator(value.as.tensor->device)) return true;
    } else if (value.kind == OPDOCK_VALUE_TENSORS) {
      if (std::ranges::any_of(read<Tensors>(value), is_there)) return true;
    } else if (value.kind == OPDOCK_VALUE_DEVICE) {
      if (is_accelerator(value.as.device)) return true;
    } else if (value.kind == OPDOCK_VALUE_STRING && def.args[index].type == OPDOCK_TYPE_DEVICE) {
      const std::string_view name = value.as.string;
      if (name != "cpu" && name != "meta") return true;
    }
  }
  return results->kind == OPDOCK_VALUE_TENSOR && is_accelerator(results->as.tensor->device);
}

inline void call_sized(const OpdockOp* op, const OpdockOpDef& def, const OpdockValue* args, OpdockValue* results) {
  const auto call = [&] { return opdock_api->call(op, args, def.arg_count, results); };
  const bool is_small_view =
      (def.flags & OPDOCK_OP_VIEW) != 0 && args[0].kind == OPDOCK_VALUE_TENSOR && args[0].as.tensor->numel < kLongWork;
  const bool is_long = may_wait(def, args, results) || (!is_small_view && estimate_work(def, args) >= kLongWork);
  check(is_long ? without_gil(call) : call());
}

// `copy_`, `item` and a new contiguous tensor, for the binding's own use.
void copy_into(const Tensor& target, const Operand& source);
Scalar read_item(const Tensor& tensor);
Tensor contiguous_copy(const Tensor& source, DType dtype, Device device);
/// Likewise, but a sparse tensor stays so.
Tensor owned_copy(const Tensor& source, DType dtype, Device device);

/// `source` itself if it is contiguous, on the CPU and of `dtype`; else such a copy.
inline Tensor readable_as(const Tensor& source, DType dtype) {
  if (source.device().is_meta()) fail<ValueError>("a tensor on meta has no elements to read");
  require_values(source);
  const bool ready = source.is_contiguous() && source.device().is_cpu() && source.dtype() == dtype;
  return ready ? source : contiguous_copy(source, dtype, kCpu);
}

}  // namespace opdock::python
