// What is asked of the tensors that a call writes: its `out=` tensors, and arguments that it changes.
#pragma once

#include <opdock/value.hpp>
#include <string_view>

#include "table/op.hpp"

namespace opdock::core {

/// Throws if the tensor, which the message calls `name`, is read-only or repeats its elements.
void check_writable(const Tensor& tensor, std::string_view name);

/// Throws unless `slot` holds a tensor that may be written.
const Tensor& checked_out(const OpdockValue& slot);
/// And unless that can take a result of this shape, dtype and device.
void check_out(const OpdockValue& slot, IntSpan shape, DType dtype, Device device);

/// Throws if there is one and the op has no such form, or if two share their memory.
bool has_any_out(const OpdockOp& op, const OpdockValue* slots);

}  // namespace opdock::core
