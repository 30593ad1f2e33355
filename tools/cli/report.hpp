// What the subcommands' reports share: tables, JSON and the words for things.
#pragma once

#include <nlohmann/json.hpp>
#include <opdock/runtime.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "command.hpp"

namespace opdock::cli {

using Json = nlohmann::ordered_json;

void print_json(const Json& json);

/// Aligns the columns. A row of one cell is a note, indented under the row before it.
void print_table(const std::vector<Words>& rows);

std::string join(const Words& words);

/// "native", "widened", "decomposed", "fallback" or "composite".
std::string_view route_name(CandidateInfo::Route route);

}  // namespace opdock::cli
