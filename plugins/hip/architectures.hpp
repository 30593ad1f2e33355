// Which cards the machine has, asked of the kernel: HIP 5 aborts in its first call if it lacks code for one of them.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <opdock/error.hpp>
#include <string>
#include <vector>

namespace opdock::gpu::hip {

/// Names such as "gfx90a". `nodes` is the folder of the driver's topology, in which a CPU's version is 0.
inline std::vector<std::string> installed_architectures(const std::string& nodes) {
  std::vector<std::string> names;
  for (int node = 0; std::filesystem::exists(to_text(nodes, "/", node)); ++node) {
    std::ifstream properties(to_text(nodes, "/", node, "/properties"));
    for (std::string key, value; properties >> key >> value;) {
      if (key != "gfx_target_version" || value == "0") continue;
      const unsigned long version = std::strtoul(value.c_str(), nullptr, 10);
      std::array<char, 64> name{};
      std::snprintf(name.data(), name.size(), "gfx%lu%lx%lx", version / 10000, version / 100 % 100, version % 100);
      names.emplace_back(name.data());
    }
  }
  return names;
}

/// Why code for `built`, a list of architectures, cannot run on `cards`; else nothing. Where the user has
/// chosen among the cards, one that fits is enough.
inline std::string why_no_code(const std::string& built, const std::vector<std::string>& cards, bool chosen) {
  std::string reason;
  for (const std::string& card : cards) {
    if (to_text(" ", built, " ").find(to_text(" ", card, " ")) == std::string::npos) {
      reason = to_text("a card is of architecture ", card, ", and the plugin was built for ", built,
                       "; set OPDOCK_HIP_ARCHITECTURES, or hide the card with ROCR_VISIBLE_DEVICES");
    } else if (chosen) {
      return {};
    }
  }
  return reason;
}

}  // namespace opdock::gpu::hip
