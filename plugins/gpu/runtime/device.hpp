// What the host code of GPU kernels needs of the runtime: typed errors, the current device and its properties.
#pragma once

#include <opdock/types.h>

#include <cstdint>

#include "runtime/vendor.hpp"

namespace opdock::gpu {

[[noreturn, gnu::cold]] void throw_vendor_error(vendor::Status status, const char* action);

/// Throws MemoryError or DeviceError for a failure. The runtime forgets it, so that no later launch is blamed.
inline void check(vendor::Status status, const char* action) {
  if (status != 0) throw_vendor_error(status, action);
}

/// Throws DeviceError, with the reason, if there is none.
int device_count();

const vendor::Properties& properties(int index);

/// While it lives, the runtime's calls on this thread go to one device. Throws DeviceError where the runtime cannot be
/// used any more: in a forked child, and once the process is exiting.
class DeviceScope {
 public:
  explicit DeviceScope(int index);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope() {
    if (entered_) vendor::leave_device(previous_);
  }

 private:
  std::intptr_t previous_ = 0;
  bool entered_ = false;
};

/// What launches reach through OpdockStream::context.
void* services();

/// Throws, and forgets, the fault that a kernel has reported. `stream` is idle, and its device the current one.
void throw_pending_fault(const OpdockStream& stream);

}  // namespace opdock::gpu
