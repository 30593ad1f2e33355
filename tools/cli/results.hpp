// Printing and saving the results of a call.
#pragma once

#include <vector>

#include "call.hpp"
#include "command.hpp"

namespace opdock::cli {

void print_results(const std::vector<Result>& results);

/// The name, dtype and shape of each, and with `with_values` its elements as nested lists.
void print_results_as_json(const std::vector<Result>& results, bool with_values);

/// All into one file, or each into its own. If one cannot be written, none of the files changes.
void save_results(const std::vector<Result>& results, const Words& paths);

}  // namespace opdock::cli
