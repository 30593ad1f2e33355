// Cases in words, for reports.
#pragma once

#include <string>

#include "cases/argument.hpp"

namespace opdock::cases {

struct Case;

/// A tensor is shown by dtype, shape and any unusual strides, with its elements if they are few.
std::string describe(const Argument& argument);
/// As a call: `add(input=float32[2, 3] ..., alpha=2)`.
std::string describe(const Case& described);

}  // namespace opdock::cases
