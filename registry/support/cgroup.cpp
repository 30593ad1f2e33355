#include "support/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace opdock::core {
namespace {

bool lists_cpu(const std::string& names) { return ("," + names + ",").find(",cpu,") != std::string::npos; }

/// An unlimited quota reads "max" (v2) or -1 (v1).
std::int64_t cores_of_group(const std::string& folder, bool is_v2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (is_v2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::min(((quota - 1) / period) + 1, kNoQuota) : kNoQuota;
}

/// From lines such as "4:cpu,cpuacct:/docker/abc" and "0::/user.slice".
std::string group_of_process(const std::string& root, bool is_v2) {
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group)) {
    if (is_v2 ? controllers.empty() : lists_cpu(controllers)) return group;
  }
  return {};
}

/// In mountinfo a space or a backslash, of which systemd's names are full, is a backslash and three octal digits.
std::string unescaped(std::string path) {
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos && at + 3 < path.size(); ++at) {
    const auto digit = [&](std::size_t place) { return path[at + place] - '0'; };
    path.replace(at, 4, 1, static_cast<char>((digit(1) * 64) + (digit(2) * 8) + digit(3)));
  }
  return path;
}

/// A container's mount shows only the groups from `top` down. Of a process outside those, the top's quota is taken.
std::string path_below(const std::string& top, const std::string& group) {
  if (top == "/") return group.starts_with("/..") ? "" : group;
  return group.starts_with(top + "/") ? group.substr(top.size()) : "";
}

}  // namespace

std::int64_t cores_in_cgroup_quota(const std::string& root) {
  std::int64_t cores = kNoQuota;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  // "35 24 0:30 TOP MOUNT_POINT rw,nosuid shared:9 - TYPE SOURCE OPTIONS"
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string skipped;
    std::string top;
    std::string mount_point;
    std::string type;
    std::string options;
    fields >> skipped >> skipped >> skipped >> top >> mount_point;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type >> skipped >> options;
    const bool is_v2 = type == "cgroup2";
    if (!is_v2 && !(type == "cgroup" && lists_cpu(options))) continue;

    const std::string below = path_below(unescaped(top), group_of_process(root, is_v2)) + "/";
    for (std::size_t end = 0; (end = below.find('/', end)) != std::string::npos; ++end) {
      cores = std::min(cores, cores_of_group(root + unescaped(mount_point) + below.substr(0, end), is_v2));
    }
  }
  return cores;
}

}  // namespace opdock::core
