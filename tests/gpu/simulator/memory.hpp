// The simulator's memory, errors and settings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace opdock::gpu::sim {

/// The number in an environment variable, or 0.
std::int64_t setting(const char* name);

inline constexpr int kOutOfMemory = 1;
inline constexpr int kMisuse = 2;

/// Keeps `reason` as this thread's error text, and returns kMisuse.
int misuse(std::string reason);

/// As floats of any size it is NaN, and as integers -1.
inline constexpr int kPoison = 0xff;

struct Range {
  std::uintptr_t begin = 0;
  std::size_t size = 0;

  bool holds(const void* address, std::size_t bytes) const {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - begin;
    return offset < size && bytes <= size - offset;
  }
};

/// The last allocation, on the device or pinned, that starts no later than `address`.
Range allocation_at(const void* address);

}  // namespace opdock::gpu::sim
