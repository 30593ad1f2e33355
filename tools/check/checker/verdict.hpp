// Judging what a call has left behind, and naming the fault.
#pragma once

#include <optional>
#include <vector>

#include "cases/judge.hpp"
#include "checker/trial.hpp"

namespace opdock::checker {

std::optional<Fault> find_stray_write(const cases::Case& judged);

/// `outputs` are on the CPU.
std::optional<Fault> find_wrong_output(const cases::Case& judged, const std::vector<Tensor>& outputs,
                                       const std::vector<cases::Reference>& references);

/// Waits so long that work which a device has wrongly reported as done is likely to be.
void let_stragglers_finish(Device device);

}  // namespace opdock::checker
