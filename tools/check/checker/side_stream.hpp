// Work on a stream other than a device's default.
#pragma once

#include <memory>
#include <opdock/accelerators.hpp>

namespace opdock::checker {

/// Null if the device has only its default stream.
inline std::unique_ptr<Stream> side_stream(Device device) {
  try {
    return device.is_cpu() ? nullptr : std::make_unique<Stream>(device);
  } catch (const DeviceError&) {
    return nullptr;
  }
}

}  // namespace opdock::checker
