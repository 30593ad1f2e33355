// The functions through which calls enter; each op has one (see OpdockOp::entry).
#pragma once

#include <cstdint>
#include <opdock/error.hpp>

#include "support/messages.hpp"
#include "table/op.hpp"

namespace opdock::core {

/// Runs `body`, and puts the op's name in front of any error.
template <class Body>
OpdockStatus in_name_of(const OpdockOp& op, Body body) noexcept {
  const OpdockStatus status = guard(body);
  return status == OPDOCK_OK ? status : blame(op.name, status);
}

/// Check, infer, then try each candidate in turn. It serves any op that is not a composite.
OpdockStatus call_in_full(const OpdockOp* op, const OpdockValue* args, std::int32_t count, OpdockValue* slots) noexcept;

/// Goes straight to the block where a small elementwise call needs nothing else, and otherwise to call_in_full.
OpdockStatus call_directly(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                           OpdockValue* slots) noexcept;

/// Likewise on an accelerator, straight to the kernel. `args` has all of the op's arguments.
OpdockStatus launch_directly(const OpdockOp* op, const OpdockValue* args, OpdockValue* slots) noexcept;

/// Likewise for `copy_` on the CPU, straight to the loop.
OpdockStatus copy_directly(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                           OpdockValue* slots) noexcept;

/// Converts a composite's arguments, calls its function, and copies into `out=` tensors what that has not written
/// there.
OpdockStatus call_composite_in_full(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                    OpdockValue* slots) noexcept;

/// Goes straight to the function where there is nothing to convert or copy, and otherwise to call_composite_in_full.
OpdockStatus call_composite(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                            OpdockValue* slots) noexcept;

/// While an observer or a trace wants to know what serves each call, the long way for a short cut. Else `entry`.
CallFn reporting_form_of(CallFn entry);

/// See OpdockApi::call_decomposition.
OpdockStatus call_decomposition(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                OpdockValue* slots) noexcept;

}  // namespace opdock::core
