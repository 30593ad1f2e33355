// Findings as JUnit XML, for continuous integration.
#pragma once

#include <string>
#include <vector>

#include "checker/supervisor.hpp"

namespace opdock::checker {

std::string to_junit(const std::vector<Finding>& findings);

/// The lines of a failure that follow its kind, each starting with `indent`.
std::string describe(const Failure& failure, const std::string& indent);

}  // namespace opdock::checker
