// Releasing the GIL for long calls only: taking it back from a busy thread can cost milliseconds.
#pragma once

#include <opdock/value.hpp>

#include "gil.hpp"

namespace opdock::python {

/// Some ten microseconds, counted in elements of `add`.
inline constexpr int kLongWork = 1 << 16;

/// A rough guess from the schema and the bound arguments, in the unit of kLongWork.
double estimate_work(const OpdockOpDef& def, const OpdockValue* args);

template <class Body>
auto run_sized(double work, Body body) {
  if (work < kLongWork) return body();
  const ReleasedGil released;
  return body();
}

inline void call_sized(const OpdockOp* op, const OpdockOpDef& def, const OpdockValue* args, OpdockValue* results) {
  const bool is_small_view =
      (def.flags & OPDOCK_OP_VIEW) != 0 && args[0].kind == OPDOCK_VALUE_TENSOR && args[0].as.tensor->numel < kLongWork;
  check(run_sized(is_small_view ? 0 : estimate_work(def, args),
                  [&] { return opdock_api->call(op, args, def.arg_count, results); }));
}

/// `copy_`, for the binding's own use.
void copy_into(const Tensor& target, const Operand& source);

inline Tensor contiguous_copy(const Tensor& source, DType dtype, Device device) {
  Tensor copy = Tensor::allocate(source.shape(), dtype, device);
  copy_into(copy, source);
  return copy;
}

/// `source` itself if it is contiguous, on the CPU and of `dtype`; else such a copy.
inline Tensor readable_as(const Tensor& source, DType dtype) {
  if (source.device().is_meta()) fail<ValueError>("a tensor on meta has no elements to read");
  const bool ready = source.is_contiguous() && source.device().is_cpu() && source.dtype() == dtype;
  return ready ? source : contiguous_copy(source, dtype, kCpu);
}

}  // namespace opdock::python
