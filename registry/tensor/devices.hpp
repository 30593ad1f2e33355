// The device types that the process knows by name.
#pragma once

#include <cstdint>
#include <opdock/device.hpp>
#include <string_view>

namespace opdock::core {

/// From "NAME" or "NAME:INDEX".
Device find_device(std::string_view name);

/// Null for an unknown type.
const char* device_type_name(std::int32_t type) noexcept;

/// Throws DeviceError unless `device` exists.
void check_device(Device device);

}  // namespace opdock::core
