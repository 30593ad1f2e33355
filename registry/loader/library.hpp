// Mapping a plugin's file, afresh each time that it has been rebuilt.
#pragma once

#include <opdock/plugin.h>

#include <filesystem>

#include "support/file_version.hpp"

namespace opdock::core {

/// Tells one build from the next; a new name, link or mode makes none. All zero if there is no such file.
FileVersion version_of(const std::filesystem::path& file);

using PluginEntry = OpdockStatus (*)(const OpdockApi*, OpdockRegistrar*);

/// Maps the library for good: its code may be running, or own a tensor's deleter, at any later time. It needs the
/// registry's lock.
PluginEntry open_library(const std::filesystem::path& file, const FileVersion& version);

}  // namespace opdock::core
