// What a plugin file says of itself, read without running any of its code.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace opdock::core {

struct Manifest {
  std::string name;
  std::string version;
  std::vector<std::string> devices;
  std::vector<std::string> ops;  ///< empty: any
  std::vector<std::string> namespaces;

  /// `op` may carry an overload's label.
  bool serves(std::string_view op, std::string_view device) const;
  bool defines(std::string_view op) const;
  bool claims_device(std::string_view device) const;
};

/// Throws PluginError, with the reason, for anything but a whole plugin for this machine and ABI.
Manifest read_manifest(const std::filesystem::path& file);

}  // namespace opdock::core
