// The process's plugins and its table, behind one lock. A question here first loads the plugins that bear on its
// answer.
#pragma once

#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "support/fork.hpp"
#include "support/messages.hpp"
#include "table/plugin_list.hpp"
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

  PluginList& plugins() { return plugins_; }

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

 private:
  Registry() = default;
  static Registry& instance();

  Table table_;
  PluginList plugins_{table_};
};

/// From "NAME" or "NAME:INDEX". It takes the lock only if that type is not on offer yet.
Device find_device(std::string_view name);

/// See OpdockOp::current. Throws PluginError where there is none.
const OpdockOp& current_form_of(const OpdockOp& op);

}  // namespace opdock::core
