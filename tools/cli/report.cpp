#include "report.hpp"

#include <algorithm>
#include <iostream>

namespace opdock::cli {

// Paths need not be UTF-8, and JSON must be.
void print_json(const Json& json) { std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n'; }

void print_table(const std::vector<Words>& rows) {
  std::vector<std::size_t> widths;
  for (const Words& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const Words& row : rows) {
    std::string line = row.size() == 1 ? "    " : "";
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      line.append(row[column]).append(widths[column] - row[column].size() + 2, ' ');
    }
    std::cout << line << row.back() << '\n';
  }
}

std::string join(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += to_text(text.empty() ? "" : ", ", word);
  return text;
}

std::string_view route_name(CandidateInfo::Route route) {
  switch (route) {
    case CandidateInfo::Route::kernel: return "native";
    case CandidateInfo::Route::widened: return "widened";
    case CandidateInfo::Route::decomposed: return "decomposed";
    case CandidateInfo::Route::fallback: return "fallback";
    case CandidateInfo::Route::composite: return "composite";
  }
  return "unknown";
}

}  // namespace opdock::cli
