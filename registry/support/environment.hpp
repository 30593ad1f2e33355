// Settings from the environment, which a privileged process ignores.
#pragma once

#include <cstdlib>
#include <string_view>

namespace opdock::core {

/// Empty if it is not set.
inline std::string_view environment_variable(const char* name) noexcept {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

inline bool is_switched_on(const char* name) noexcept {
  const std::string_view value = environment_variable(name);
  return !value.empty() && value != "0";
}

}  // namespace opdock::core
