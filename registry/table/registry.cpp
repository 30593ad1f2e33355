#include "table/registry.hpp"

#include <pthread.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <memory>
#include <opdock/error.hpp>

namespace opdock::core {
namespace {

constinit std::recursive_mutex registry_mutex;
// For an initialiser that forks. The child's thread has a new identity, under which it could not unlock the mutex.
const int registry_follows_forks = pthread_atfork(nullptr, nullptr, [] { std::construct_at(&registry_mutex); });

}  // namespace

// Never destroyed: calls may come from other threads, and from static destructors, as the process ends.
Registry& Registry::instance() {
  static auto* const registry = new Registry;
  return *registry;
}

Registry::Access::Access() : registry_(instance()), lock_(registry_mutex) {}

const OpdockOp* Registry::find(std::string_view name) {
  plugins_.load_found([&](const Manifest& manifest) { return manifest.defines(name); });
  return table_.find(name);
}

std::vector<const OpdockOp*> Registry::list_ops() {
  plugins_.load_found([](const Manifest& manifest) { return !manifest.namespaces.empty(); });
  std::vector<const OpdockOp*> ops(table_.ops().begin(), table_.ops().end());
  std::ranges::stable_sort(ops, {}, &OpdockOp::name);
  return ops;
}

std::vector<const Kernel*> Registry::kernels_for(const OpdockOp& op, std::string_view device, bool with_unloaded) {
  plugins_.load_found([&](const Manifest& manifest) { return manifest.serves(op.name, device); });
  std::vector<const Kernel*> kernels;
  std::ranges::copy(table_.kernels_for(op.def.name), std::back_inserter(kernels));
  const auto add_those_of = [&](const Plugin& plugin) {
    for (const auto& own : plugin.offer->kernels) {
      if (own->op_name() == op.def.name) kernels.push_back(own.get());
    }
  };
  if (with_unloaded) {
    for (const Plugin* plugin : plugins_.unloaded()) add_those_of(*plugin);
  }
  if (op.current != &op) {
    // A call that outlives its op has sized its results by that build's rules, which a later build need not share.
    std::erase_if(kernels, [&](const Kernel* kernel) { return kernel->plugin->path == op.plugin->path; });
    add_those_of(*op.plugin);
  }
  std::erase_if(kernels, [&](const Kernel* kernel) { return kernel->device != device; });
  std::ranges::stable_sort(kernels, std::greater(), &Kernel::priority);
  return kernels;
}

std::vector<const Fuser*> Registry::fusers_for(std::span<const OpdockOp* const> ops, std::string_view device) {
  const auto is_wanted = [&](const Manifest& manifest) {
    return std::ranges::any_of(ops, [&](const OpdockOp* op) { return manifest.serves(op->name, device); });
  };
  plugins_.load_found(is_wanted);
  std::vector<const Fuser*> fusers;
  for (const Fuser* fuser : table_.fusers()) {
    if (fuser->device == device && is_wanted(fuser->plugin->manifest)) fusers.push_back(fuser);
  }
  return fusers;
}

std::vector<Device> Registry::devices() {
  plugins_.load_found([](const Manifest& manifest) {
    return std::ranges::any_of(manifest.devices, [](const std::string& name) { return name != "cpu"; });
  });
  return offered_devices();
}

std::int32_t Registry::device_type(std::string_view name) {
  plugins_.load_found([&](const Manifest& manifest) { return manifest.claims_device(name); });
  if (const std::optional<std::int32_t> type = find_device_type(name)) return *type;
  std::string known = "cpu, meta";
  for (const Device device : devices()) {
    if (device.index == 0) known += to_text(", ", device_type_name(device.type));
  }
  fail<DeviceError>("there is no device '", name, "'; there are ", known, plugins_.describe_refusals(name));
}

Device find_device(std::string_view name) {
  const std::string_view type_name = name.substr(0, name.find(':'));
  const std::optional<std::int32_t> type = find_device_type(type_name);
  Device device(OpdockDevice{.type = type ? *type : Registry::Access()->device_type(type_name), .index = 0});
  if (type_name.size() < name.size()) {
    const auto [end, error] = std::from_chars(name.begin() + type_name.size() + 1, name.end(), device.index);
    if (error != std::errc() || end != name.end()) {
      fail<DeviceError>("a device is NAME or NAME:INDEX, got '", name, "'");
    }
  }
  check_device(device);
  return device;
}

const OpdockOp& current_form_of(const OpdockOp& op) {
  if (const OpdockOp* current = op.current.load(std::memory_order_acquire)) return *current;
  const Registry::Access registry;  // It waits for a replacement that is under way.
  if (const OpdockOp* current = op.current.load(std::memory_order_acquire)) return *current;
  if (const OpdockOp* changed = registry->find(op.def.name)) {
    if (op.current.load(std::memory_order_acquire) == changed) return *changed;
    fail<PluginError>(op.name, ": its plugin was rebuilt with the signature ", changed->def.signature,
                      "; look the op up again");
  }
  fail<PluginError>(op.name, ": its plugin '", op.plugin->manifest.name, "' was unloaded");
}

}  // namespace opdock::core
