// Timing a plugin's kernel beside the CPU's, for `opdock bench`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checker/survey.hpp"

namespace opdock::checker {

struct Timing {
  std::string arguments;              ///< with the tensors as their shapes
  std::optional<double> seconds;      ///< of one call; none if the kernel declined it
  std::optional<double> cpu_seconds;  ///< none if the CPU has no other way to serve it
};

/// One for each timed sample that the op accepts, with at most `elements` in its largest tensor.
std::vector<Timing> time_samples(const Share& share, DType dtype, std::int64_t elements);

}  // namespace opdock::checker
