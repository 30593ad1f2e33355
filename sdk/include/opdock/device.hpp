// Where a tensor's memory lives.
#pragma once

#include <opdock/error.hpp>
#include <string>

namespace opdock {

struct Device : OpdockDevice {
  constexpr Device() : OpdockDevice{OPDOCK_DEVICE_CPU, 0} {}
  constexpr Device(OpdockDevice device) : OpdockDevice(device) {}
  /// From "cpu", "meta" or "NAME:INDEX".
  Device(const char* name) : OpdockDevice{} { check(opdock_api->find_device(name, this)); }

  constexpr bool is_cpu() const { return type == OPDOCK_DEVICE_CPU; }
  constexpr bool is_meta() const { return type == OPDOCK_DEVICE_META; }

  friend constexpr bool operator==(Device a, Device b) { return a.type == b.type && a.index == b.index; }
};

inline constexpr Device kCpu{};
inline constexpr Device kMeta{OpdockDevice{OPDOCK_DEVICE_META, 0}};

inline void append_text(std::string& text, Device device) {
  const char* type = opdock_api->device_type_name(device.type);
  text += type != nullptr ? type : "unknown";
  if (!device.is_cpu() && !device.is_meta()) text += to_text(":", device.index);
}

}  // namespace opdock
