// Findings as JUnit XML, for continuous integration.
#pragma once

#include <string>
#include <vector>

#include "checker/supervisor.hpp"

namespace opdock::checker {

std::string to_junit(const std::vector<Finding>& findings);

}  // namespace opdock::checker
