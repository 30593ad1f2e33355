// The process's plugins and its table, behind one lock. A question here first loads the plugins that bear on its
// answer.
#pragma once

#include <deque>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/fork.hpp"
#include "support/messages.hpp"
#include "table/table.hpp"

namespace opdock::core {

class Registry {
 public:
  /// Holds the lock while it lives. The lock is recursive: loading one plugin may load another.
  class Access {
   public:
    Access();
    Registry* operator->() const { return &registry_; }
    Registry& operator*() const { return registry_; }

   private:
    DeferredWarnings warnings_;
    ForkGate::Scope no_fork_;
    Registry& registry_;
    std::scoped_lock<std::recursive_mutex> lock_;
  };

  void set_discovery(bool enabled);
  /// See OpdockApi::discover_plugins, load_plugin and unload_plugin. The last two give what they withdrew, or null.
  void discover(const std::filesystem::path& place);
  const Offer* load(const std::filesystem::path& file);
  const Offer* unload(std::string_view name);
  const std::deque<Plugin>& plugins(bool load_all);
  void load_if_found(std::string_view name);

  /// Null if there is none.
  const OpdockOp* find(std::string_view name);
  /// Sorted by name, with overloads in their order.
  std::vector<const OpdockOp*> list_ops();
  /// Those for `device`, highest priority first.
  std::vector<const Kernel*> kernels_for(const OpdockOp& op, std::string_view device, bool with_unloaded = false);
  /// Those for `device` whose plugins claim one of `ops` there, in the order in which they choose.
  std::vector<const Fuser*> fusers_for(std::span<const OpdockOp* const> ops, std::string_view device);
  /// Those of plugins.
  std::vector<Device> devices();
  /// Throws DeviceError if there is none.
  std::int32_t device_type(std::string_view name);

  /// Why a plugin, or some of its kernels, were refused; else empty.
  std::string complaints_about(const Plugin& plugin) const;
  /// Sentences to add to an error about something that a refused plugin might have offered. One that found no
  /// hardware is mentioned only if it claims `device`.
  std::string describe_refusals(std::string_view device = {}) const;

 private:
  Registry();
  static Registry& instance();

  void discover();
  void add_discovered(const std::vector<std::filesystem::path>& files);
  /// The latest build of the file that was accepted, whether or not it is still loaded; else null.
  Plugin* find_build(const std::filesystem::path& path);
  Plugin& add(const std::filesystem::path& path);
  void require_free_name(const Plugin& plugin) const;
  /// If it throws, the plugin is refused; or, for lack of memory, left to be tried again.
  void load_now(Plugin& plugin);
  /// Loads each plugin that is only found, stands before `end`, and is `wanted`.
  template <class Wanted>
  void load_found(Wanted wanted, const Plugin* end = nullptr);

  Plugin built_in_;
  std::deque<Plugin> plugins_;
  Table table_;
  bool discovery_enabled_ = true;
  bool discovered_ = false;
};

/// From "NAME" or "NAME:INDEX". It takes the lock only if that type is not on offer yet.
Device find_device(std::string_view name);

/// See OpdockOp::current. Throws PluginError where there is none.
const OpdockOp& current_form_of(const OpdockOp& op);

}  // namespace opdock::core
