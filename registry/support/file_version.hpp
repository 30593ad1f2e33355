// Telling one file from another, and one version of a file from the next.
#pragma once

#include <sys/stat.h>

#include <cstdint>

namespace opdock::core {

struct FileVersion {
  /// `time` is one of those in `status`: which one decides what counts as a change.
  static FileVersion of(const struct stat& status, const timespec& time) {
    return {.device = status.st_dev,
            .inode = status.st_ino,
            .size = status.st_size,
            .seconds = time.tv_sec,
            .nanoseconds = time.tv_nsec};
  }

  bool is_same_file(const FileVersion& other) const { return device == other.device && inode == other.inode; }
  auto operator<=>(const FileVersion&) const = default;

  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
};

}  // namespace opdock::core
