// The results of a call that cannot be recorded step by step, because its op reads values.
#pragma once

#include <opdock/device.hpp>
#include <optional>
#include <span>

#include "table/routes.hpp"

namespace opdock::core {

/// Tries the call on meta. If that tells the shapes, it fills the empty `slots` with new placeholders, or with the
/// arguments that the op returns, and gives the call's device.
std::optional<Device> predict_results(CallFn entry, const OpdockOp& op, std::span<const OpdockValue> args,
                                      std::span<OpdockValue> slots);

}  // namespace opdock::core
