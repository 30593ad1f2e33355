// The results of a call that cannot be recorded step by step, because its op reads values.
#pragma once

#include <opdock/device.hpp>
#include <optional>
#include <span>

#include "table/routes.hpp"

namespace opdock::core {

/// Fills the empty `slots` with the argument that the op writes and returns, or else with placeholders like its results
/// on meta, and gives the call's device. Nothing if their shapes depend on values.
std::optional<Device> predict_results(CallFn entry, const OpdockOp& op, std::span<const OpdockValue> args,
                                      std::span<OpdockValue> slots);

}  // namespace opdock::core
