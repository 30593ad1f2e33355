#include "tensor/devices.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace opdock::core {
namespace {

constexpr std::array<const char*, 2> kTypeNames{"cpu", "meta"};

}  // namespace

Device find_device(std::string_view name) {
  const std::string_view type = name.substr(0, name.find(':'));
  const auto* found = std::ranges::find(kTypeNames, type);
  if (found == kTypeNames.end()) fail<DeviceError>("there is no device '", type, "'; there are cpu and meta");

  Device device(OpdockDevice{.type = static_cast<std::int32_t>(found - kTypeNames.begin()), .index = 0});
  if (type.size() < name.size()) {
    const auto [end, error] = std::from_chars(name.begin() + type.size() + 1, name.end(), device.index);
    if (error != std::errc() || end != name.end())
      fail<DeviceError>("a device is NAME or NAME:INDEX, got '", name, "'");
  }
  check_device(device);
  return device;
}

const char* device_type_name(std::int32_t type) noexcept {
  return type >= 0 && std::cmp_less(type, kTypeNames.size()) ? kTypeNames[type] : nullptr;
}

void check_device(Device device) {
  const char* type = device_type_name(device.type);
  if (type == nullptr) fail<DeviceError>("there is no device type numbered ", device.type);
  if (device.index != 0) fail<DeviceError>("there is one ", type, " device, so no index ", device.index);
}

}  // namespace opdock::core
