// Copying between tensors of any dtypes, layouts and devices: what `copy_` does, and what the core does for itself.
#pragma once

#include <opdock/value.hpp>

namespace opdock::core {

/// `source` is a number, or a tensor that broadcasts to `target` and does not overlap it.
void copy_into(const Tensor& target, const OpdockValue& source);

/// As copy_into, where `source` may overlap `target`.
void copy_safely(const Tensor& target, const OpdockValue& source);

/// See OpdockApi::copy_async.
void copy_without_waiting(const Tensor& target, const Tensor& source);

}  // namespace opdock::core
