// YAML values as JSON.
#pragma once

#include <string>
#include <string_view>

#include "read/yaml.hpp"

namespace opgen {

/// Scalars take their types from YAML 1.2's core schema. NaN and the infinities become "nan", "inf" and "-inf".
std::string to_json(const Node& node);

bool is_utf8(const std::string& text);

}  // namespace opgen
