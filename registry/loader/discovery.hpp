// Where plugins are looked for.
#pragma once

#include <filesystem>
#include <vector>

namespace opdock::core {

/// Absolute paths in a fixed order: the `.so` files in the folder `opdock` beside this library, then those that
/// OPDOCK_PLUGIN_PATH names, by folder or singly. Each folder's are sorted by name.
std::vector<std::filesystem::path> find_plugin_files();

/// The file `place`, or the `.so` files in that folder. Throws PluginError if it cannot be read.
std::vector<std::filesystem::path> plugin_files_at(const std::filesystem::path& place);

/// With links followed, as far as the file exists.
std::filesystem::path resolved(const std::filesystem::path& file);

}  // namespace opdock::core
