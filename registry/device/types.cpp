#include "device/types.hpp"

#include <opdock/device_graph.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <utility>

namespace opdock::core {
namespace {

constexpr std::array<const char*, 2> kBuiltInTypes{"cpu", "meta"};
constexpr std::int32_t kFirstPluginType = kBuiltInTypes.size();
constexpr std::int32_t kMaxDeviceTypes = 4096;
constexpr std::int32_t kMaxDevicesPerType = 256;

/// Only appended to, under the registry's lock; read without it.
constinit std::array<DeviceType*, kMaxDeviceTypes> numbered_types{};
constinit std::atomic<std::int32_t> type_count = kFirstPluginType;

DeviceType* type_numbered(std::int32_t number) noexcept {
  return number >= 0 && number < type_count.load(std::memory_order_acquire) ? numbered_types[number] : nullptr;
}

const int devices_follow_forks = pthread_atfork(nullptr, nullptr, [] {
  for (std::int32_t number = kFirstPluginType; DeviceType* type = type_numbered(number); ++number) {
    type->restart_in_child();
  }
});

bool is_device_name(std::string_view name) {
  constexpr std::string_view kCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_";
  return !name.empty() && kCharacters.find(name[0]) < 26 &&
         name.find_first_not_of(kCharacters) == std::string_view::npos;
}

template <class... Functions>
bool all_or_none(Functions... functions) {
  return ((functions != nullptr) && ...) || ((functions == nullptr) && ...);
}

}  // namespace

void Accelerator::destroy_stream(const Stream& stream) {
  streams.synchronize_quietly(stream.bit());  // The long wait holds up nobody else.
  {
    const DeviceMemory::Access no_other_work(memory);
    streams.destroy(stream);
  }
  streams.release_finished();
}

DeviceType::DeviceType(const OpdockDeviceDef& def)
    : def_(def), name_(def.name != nullptr ? def.name : ""), unloaded_name_(name_ + "(unloaded)") {
  def_.name = name_.c_str();
  const auto require = [&](bool condition, const char* need) {
    if (!condition) fail<PluginError>("its device '", name_, "' needs ", need);
  };
  require(is_device_name(name_), "a name of lower-case letters, digits and underscores that starts with a letter");
  require(def.count >= 1 && def.count <= kMaxDevicesPerType, "a count of 1 to 256");
  require(def.allocate != nullptr && def.free != nullptr && def.copy != nullptr, "allocate, free and copy");
  require(all_or_none(def.create_stream, def.destroy_stream), "both create_stream and destroy_stream, or neither");
  require(all_or_none(def.record_event, def.wait_event, def.is_event_done, def.destroy_event),
          "all four event functions, or none");
  require(all_or_none(def.allocate_pinned, def.free_pinned), "both allocate_pinned and free_pinned, or neither");
  require(def.synchronize != nullptr || (def.create_stream == nullptr && def.record_event == nullptr),
          "synchronize, since it has streams or events");
  require(all_or_none(def.record_timed_event, def.synchronize_event, def.elapsed_seconds),
          "record_timed_event, synchronize_event and elapsed_seconds, or none of them");
  require(def.record_event != nullptr || def.record_timed_event == nullptr, "events, since it has timed ones");
  require((def.record_event != nullptr && def.create_stream != nullptr) || def.synchronize_device == nullptr,
          "streams and events, since it has synchronize_device");
  if (const OpdockDeviceGraphDef* const graphs = def.graphs) {
    require(def.create_stream != nullptr, "streams, since it has graphs");
    require(graphs->struct_size >= offsetof(OpdockDeviceGraphDef, destroy) + sizeof graphs->destroy &&
                graphs->begin != nullptr && graphs->end != nullptr && graphs->launch != nullptr &&
                graphs->destroy != nullptr,
            "all four graph functions");
  }
}

void DeviceType::require_room(std::size_t count) {
  if (type_count + count > kMaxDeviceTypes) {
    fail<PluginError>("the process has had ", kMaxDeviceTypes, " device types, which is the limit");
  }
}

void DeviceType::prepare(std::int32_t earlier) {
  if (is_numbered_) return;
  accelerators_.clear();
  for (std::int32_t index = 0; index < def_.count; ++index) {
    accelerators_.emplace_back(def_, OpdockDevice{.type = type_count + earlier, .index = index}, offered_);
  }
}

void DeviceType::offer() noexcept {
  if (!std::exchange(is_numbered_, true)) {
    const std::int32_t number = type_count;
    numbered_types[number] = this;
    type_count.store(number + 1, std::memory_order_release);
  }
  offered_.store(true, std::memory_order_release);
}

void DeviceType::withdraw() noexcept { offered_.store(false, std::memory_order_release); }

void DeviceType::free_caches() noexcept {
  for (Accelerator& accelerator : accelerators_) {
    accelerator.streams.synchronize_quietly(kAllStreams);
    accelerator.streams.release_finished();
    accelerator.memory.free_cache();
  }
}

std::optional<std::int32_t> find_device_type(std::string_view name) {
  for (std::int32_t number = 0; number < kFirstPluginType; ++number) {
    if (kBuiltInTypes[number] == name) return number;
  }
  for (std::int32_t number = kFirstPluginType; const DeviceType* type = type_numbered(number); ++number) {
    if (type->is_offered() && type->name() == name) return number;
  }
  return std::nullopt;
}

std::vector<Device> offered_devices() {
  std::vector<Device> devices;
  for (std::int32_t number = kFirstPluginType; const DeviceType* type = type_numbered(number); ++number) {
    for (std::int32_t index = 0; type->is_offered() && index < type->def().count; ++index) {
      devices.emplace_back(OpdockDevice{.type = number, .index = index});
    }
  }
  return devices;
}

const char* device_type_name(std::int32_t type) noexcept {
  if (type >= 0 && type < kFirstPluginType) return kBuiltInTypes[type];
  const DeviceType* numbered = type_numbered(type);
  return numbered != nullptr ? numbered->label() : nullptr;
}

void check_device(Device device) {
  const char* name = device_type_name(device.type);
  if (name == nullptr) fail<DeviceError>("there is no device type numbered ", device.type);
  const std::int32_t count = is_accelerator(device) ? numbered_types[device.type]->def().count : 1;
  if (device.index < 0 || device.index >= count) {
    fail<DeviceError>("there ", count == 1 ? "is " : "are ", count, " ", name, count == 1 ? " device" : " devices",
                      ", so no index ", device.index);
  }
}

Accelerator& accelerator_of(Device device) {
  DeviceType* const type = type_numbered(device.type);
  if (type != nullptr && type->is_lost_to_fork()) fail<DeviceError>(type->name(), " ", kLostToFork);
  if (type != nullptr && device.index >= 0 && device.index < type->def().count) return (*type)[device.index];
  check_device(device);
  fail<DeviceError>(device, " has no streams or memory of its own");
}

}  // namespace opdock::core
