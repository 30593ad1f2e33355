// The memory in which each stream's kernels report faults.
#pragma once

#include <opdock/gpu/services.hpp>
#include <string>

namespace opdock::gpu {

/// For one call. The stream's device is the current one.
FaultSlot open_fault(const OpdockStream& stream);

/// Makes the stream's next synchronisation throw DeviceError, for what the host has found out about its work.
void fail_stream(const OpdockStream& stream, const std::string& message);

}  // namespace opdock::gpu
