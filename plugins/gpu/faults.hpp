// The memory in which each stream's kernels report faults.
#pragma once

#include <opdock/gpu/services.hpp>

namespace opdock::gpu {

/// For one call. The stream's device is the current one.
FaultSlot open_fault(const OpdockStream& stream);

}  // namespace opdock::gpu
