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
    Registry& registry_;
    std::scoped_lock<std::recursive_mutex> lock_;
  };

  void set_discovery(bool enabled);
  void load(const std::filesystem::path& file);
  const std::deque<Plugin>& plugins(bool load_all);

  /// Null if there is none.
  const OpdockOp* find(std::string_view name);
  /// Sorted by name, with overloads in their order.
  std::vector<const OpdockOp*> list_ops();
  /// Those for `device`, highest priority first.
  std::vector<const Kernel*> kernels_for(const OpdockOp& op, std::string_view device);

  /// Why a plugin, or some of its kernels, were refused; else empty.
  std::string complaints_about(const Plugin& plugin) const;
  /// Sentences to add to an error about something that a refused plugin might have offered.
  std::string describe_refusals() const;

 private:
  Registry();

  void discover();
  Plugin& add(const std::filesystem::path& file);
  void load_now(Plugin& plugin);
  /// Loads each plugin that is only found, stands before `end`, and is `wanted`.
  template <class Wanted>
  void load_found(Wanted wanted, const Plugin* end = nullptr);

  std::recursive_mutex mutex_;
  Plugin built_in_;
  std::deque<Plugin> plugins_;
  Table table_;
  bool discovery_enabled_ = true;
  bool discovered_ = false;
};

}  // namespace opdock::core
