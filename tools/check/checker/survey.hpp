// What there is to check: which plugin serves which op on which device.
#pragma once

#include <opdock/runtime.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opdock::checker {

/// Stands in place of an op's name for a device's memory, copies and streams.
inline constexpr std::string_view kTransfers = "transfers";

/// From a file, which is loaded, or from the name of a plugin that was discovered. Throws if it is refused.
PluginInfo open_plugin(const std::string& file_or_name);

/// That plugin alone; with no name, all of them, and also those that are refused.
std::vector<PluginInfo> plugins_named(const std::string& file_or_name);

/// The device of that name; with no name, the CPU and every other.
std::vector<Device> devices_named(const std::string& name);

/// `pattern` may hold * and ?, and an empty one matches every name.
bool matches(const std::string& pattern, const std::string& name);

/// While it lives, the plugin is unloaded, so that calls reach what it had shadowed.
class Withdrawal {
 public:
  explicit Withdrawal(const PluginInfo& plugin) : path_(plugin.path) { unload_plugin(plugin.name); }
  Withdrawal(const Withdrawal&) = delete;
  Withdrawal& operator=(const Withdrawal&) = delete;
  ~Withdrawal() { opdock_api->load_plugin(path_.c_str()); }

 private:
  std::string path_;
};

/// A plugin's part in one op on one device.
struct Share {
  const OpdockOpDef& def() const { return *opdock_api->op_def(op); }

  PluginInfo plugin;
  const OpdockOp* op;
  Device device;
  bool defines_op;
  bool has_kernel = false;
  DTypeSet dtypes{};       ///< those in which a call can reach the plugin's code
  std::string obstacle{};  ///< why its kernel is never reached, if so
  DTypeSet unserved{};     ///< on the CPU, for an op that it defines: the op's dtypes that no device can compute
};

class Survey {
 public:
  explicit Survey(PluginInfo plugin);

  /// Those that the plugin brings.
  const std::vector<Device>& devices() const { return devices_; }
  /// None unless the plugin has a kernel for the op, defines it, or brings a device that serves it through other ops.
  std::optional<Share> share_in(const OpdockOp* op, Device device) const;
  std::vector<Share> shares_on(Device device) const;

 private:
  PluginInfo plugin_;
  std::vector<const OpdockOp*> ops_;
  std::vector<Device> devices_;
};

/// The layout for which the plugin has a kernel in `dtype`, if that is just one of several that the op takes.
std::optional<TensorLayout> only_layout_served(const Share& share, DType dtype);

/// Whether the CPU has all that the op's decomposition calls, in every dtype, and lets it run.
bool decomposes_on_cpu(const OpdockOpDef& def);

/// Whether taking the plugin away leaves the CPU another way to serve the op.
bool overrides_cpu(const Share& share);

}  // namespace opdock::checker
