// The plugins that the process knows of, and their way into the table and out of it.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "table/table.hpp"

namespace opdock::core {

/// Not thread-safe: the Registry holds the lock.
class PluginList {
 public:
  using Wanted = std::function<bool(const Manifest&)>;

  /// Puts the built-in ops into `table`.
  explicit PluginList(Table& table);

  void set_discovery(bool enabled);
  /// See OpdockApi::discover_plugins, load_plugin and unload_plugin. The last two give what they withdrew, or null.
  void discover(const std::filesystem::path& place);
  const Offer* load(const std::filesystem::path& file);
  const Offer* unload(std::string_view name);

  /// Loads each plugin that is only found, stands before `end`, and is `wanted`.
  void load_found(const Wanted& wanted, const Plugin* end = nullptr);
  void load_if_found(std::string_view name);

  const std::deque<Plugin>& all(bool load_all);
  /// Those whose offers were once in the table.
  std::vector<const Plugin*> unloaded() const;

  /// Why a plugin, or some of its kernels, were refused; else empty.
  std::string complaints_about(const Plugin& plugin) const;
  /// Sentences to add to an error about something that a refused plugin might have offered. One that found no
  /// hardware is mentioned only if it claims `device`.
  std::string describe_refusals(std::string_view device = {}) const;

 private:
  void discover();
  void add_discovered(const std::vector<std::filesystem::path>& files);
  /// The latest build of the file that was accepted, whether or not it is still loaded; else null.
  Plugin* find_build(const std::filesystem::path& path);
  Plugin& add(const std::filesystem::path& path);
  void require_free_name(const Plugin& plugin) const;
  /// If it throws, the plugin is refused; or, for lack of memory, left to be tried again.
  void load_now(Plugin& plugin);

  Table& table_;
  Plugin built_in_;
  std::deque<Plugin> plugins_;
  bool discovery_enabled_ = true;
  bool discovered_ = false;
};

}  // namespace opdock::core
