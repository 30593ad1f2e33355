// Finding memory that repeated work never gives back.
#pragma once

#include <functional>
#include <opdock/device.hpp>

namespace opdock::checker {

/// Throws a Fault if the device's tensors, the heap or the process's mappings grow for as long as `work` is repeated.
void check_for_leaks(Device device, const std::function<void()>& work);

}  // namespace opdock::checker
