// The parts of an op's full name, NAMESPACE::NAME.LABEL.
#pragma once

#include <string_view>

namespace opdock::core {

constexpr std::string_view without_label(std::string_view name) { return name.substr(0, name.find('.')); }

/// Empty for a built-in op.
constexpr std::string_view namespace_of(std::string_view name) {
  const std::size_t end = name.find("::");
  return end == std::string_view::npos ? std::string_view() : name.substr(0, end);
}

}  // namespace opdock::core
