// The trials of a device's own functions: its memory, copies, streams and events.
#pragma once

#include <cstdint>
#include <opdock/device.hpp>
#include <vector>

#include "checker/trial.hpp"

namespace opdock::checker {

std::vector<Trial> transfer_trials(Device device, std::uint64_t seed);

}  // namespace opdock::checker
