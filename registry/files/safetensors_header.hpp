// The JSON header of a safetensors file.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace opdock::core {

inline constexpr std::string_view kMetadataKey = "__metadata__";

struct SafetensorsEntry {
  std::string dtype;
  std::vector<std::int64_t> shape;
  std::int64_t begin = 0;  ///< in bytes from the end of the header
  std::int64_t end = 0;
};

using SafetensorsHeader = std::map<std::string, SafetensorsEntry, std::less<>>;

/// Checks its form, and that no number is negative; not that the numbers agree with each other.
SafetensorsHeader parse_safetensors_header(const std::string& json);

std::string format_safetensors_header(const SafetensorsHeader& header);

}  // namespace opdock::core
