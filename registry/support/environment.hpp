// Settings from the environment, which a privileged process ignores.
#pragma once

#include <cstdlib>
#include <ranges>
#include <string_view>
#include <vector>

namespace opdock::core {

/// Empty if it is not set.
inline std::string_view environment_variable(const char* name) noexcept {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

/// The entries of a list such as PATH, but for the empty ones, which to a shell mean the working directory.
inline std::vector<std::string_view> path_entries(std::string_view list) {
  std::vector<std::string_view> entries;
  for (const auto entry : std::views::split(list, ':')) {
    if (!entry.empty()) entries.emplace_back(entry.begin(), entry.end());
  }
  return entries;
}

inline bool is_switched_on(const char* name) noexcept {
  const std::string_view value = environment_variable(name);
  return !value.empty() && value != "0";
}

}  // namespace opdock::core
