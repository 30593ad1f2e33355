// The CPU quota that containers and systemd put on a process.
#pragma once

#include <cstdint>
#include <string>

namespace opdock::core {

inline constexpr std::int64_t kNoQuota = INT32_MAX;

/// The tightest quota of this process's control groups, v1 and v2, and of those above them, in cores rounded up.
/// /proc and the mounts that it names are looked for under `root`.
std::int64_t cores_in_cgroup_quota(const std::string& root);

}  // namespace opdock::core
