// The device types of the process, by number and by name.
#pragma once

#include <opdock/plugin.h>

#include <atomic>
#include <cstdint>
#include <deque>
#include <opdock/device.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/device_memory.hpp"
#include "device/streams.hpp"

namespace opdock::core {

/// One device of a plugin's type.
struct Accelerator {
  Accelerator(const OpdockDeviceDef& of, Device device, const std::atomic<bool>& offered)
      : def(of), streams(of, device), memory(of, streams, offered) {}

  /// See OpdockApi::destroy_stream.
  void destroy_stream(const Stream& stream);

  const OpdockDeviceDef& def;
  Streams streams;
  DeviceMemory memory;
};

constexpr bool is_accelerator(Device device) { return !device.is_cpu() && !device.is_meta(); }

/// A type that a plugin offers. Once numbered it must never be freed: tensors outlive their plugin's unloading, and
/// keep using its functions. A rebuilt plugin's type has a new number, so its kernels never see the old one's memory.
class DeviceType {
 public:
  /// Throws PluginError for a malformed definition.
  explicit DeviceType(const OpdockDeviceDef& def);

  const std::string& name() const { return name_; }
  const OpdockDeviceDef& def() const { return def_; }
  bool is_offered() const { return offered_.load(std::memory_order_acquire); }
  /// Its name, or one for messages that no kernel can have.
  const char* label() const { return (is_offered() ? name_ : unloaded_name_).c_str(); }
  Accelerator& operator[](std::int32_t index) { return accelerators_[index]; }

  /// These need the registry's lock. The first throws unless `count` more types can be numbered.
  static void require_room(std::size_t count);
  /// Allocates what `offer` needs. `earlier` other types will be offered first.
  void prepare(std::int32_t earlier);
  void offer() noexcept;
  void withdraw() noexcept;

  /// Not under the registry's lock, for which a running kernel may be waiting.
  void free_caches() noexcept;

  /// A type that queues work has lost its threads or its driver's state, so none of its functions is called again.
  void restart_in_child() noexcept;
  bool is_lost_to_fork() const { return is_lost_to_fork_; }

 private:
  OpdockDeviceDef def_;
  std::string name_;
  std::string unloaded_name_;
  std::deque<Accelerator> accelerators_;
  bool is_numbered_ = false;
  std::atomic<bool> offered_ = false;
  bool is_lost_to_fork_ = false;
};

/// The number of `cpu`, `meta` or a type that is on offer now.
std::optional<std::int32_t> find_device_type(std::string_view name);

/// The devices of the types on offer.
std::vector<Device> offered_devices();

/// Null for an unknown type.
const char* device_type_name(std::int32_t type) noexcept;

/// Throws DeviceError unless `device` exists.
void check_device(Device device);

/// Throws DeviceError unless `device` is a plugin's, and usable in this process.
Accelerator& accelerator_of(Device device);

inline constexpr const char* kLostToFork = "cannot be used in a process forked after it was loaded; spawn one instead";

}  // namespace opdock::core
