// Mapping a plugin's file, afresh each time that it has been rebuilt.
#pragma once

#include <opdock/plugin.h>

#include <cstdint>
#include <filesystem>

namespace opdock::core {

/// Tells one build of a file from the next.
struct FileVersion {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t modified_ns = 0;

  bool operator==(const FileVersion&) const = default;
};

/// All zero if there is no such file.
FileVersion version_of(const std::filesystem::path& file);

using PluginEntry = OpdockStatus (*)(const OpdockApi*, OpdockRegistrar*);

/// Maps the library for good: its code may be running, or own a tensor's deleter, at any later time. It needs the
/// registry's lock.
PluginEntry open_library(const std::filesystem::path& file, const FileVersion& version);

}  // namespace opdock::core
