// The libraries that a plugin needs, looked over before the system loader maps them.
#pragma once

#include <filesystem>

namespace opdock::core {

/// Throws PluginError if one that is not yet in the process is truncated, which would kill the process with SIGBUS. It
/// follows run paths and LD_LIBRARY_PATH. The system's own folders, and every other fault, are left to the system
/// loader.
void require_whole_dependencies(const std::filesystem::path& library);

}  // namespace opdock::core
