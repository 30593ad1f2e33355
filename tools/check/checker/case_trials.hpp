// The trials of an op: the cases of its definition, as the oracle suite has them.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/survey.hpp"
#include "checker/trial.hpp"

namespace opdock::checker {

/// Throws a ValueError if the op's `samples` or `bound` are malformed.
std::vector<Trial> case_trials(const Share& share, std::uint64_t seed);

}  // namespace opdock::checker
