// Doing what one recorded step stands for.
#pragma once

#include <span>

#include "capture/graph.hpp"

namespace opdock::core {

/// `tensors` has a real one for each of its uses. Errors name its op.
void run_step(const Step& step, std::span<const Tensor> tensors);

}  // namespace opdock::core
