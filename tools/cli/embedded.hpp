// Files of the source tree that the command carries, so that it needs nothing beside it.
#pragma once

#include <map>
#include <string_view>

namespace opdock::cli {

/// The text of each project template, the JSON Schema and the built-in op definitions, by path in the source tree.
std::map<std::string_view, std::string_view> embedded_files();

}  // namespace opdock::cli
