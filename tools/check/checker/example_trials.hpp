// The trials of an outside op's `examples`, which tie it to what its author meant.
#pragma once

#include <vector>

#include "checker/survey.hpp"
#include "checker/trial.hpp"

namespace opdock::checker {

std::vector<Trial> example_trials(const Share& share);

/// Whether cases can be made for the op: it is elementwise, or lists `samples`.
bool has_samples(const OpdockOpDef& def);

}  // namespace opdock::checker
