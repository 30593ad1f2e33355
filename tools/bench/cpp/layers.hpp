// What the contests of network layers share. Every side gets the same operands, in the same layouts.
#pragma once

#include <functional>
#include <opdock/tensor.hpp>
#include <string>

namespace opdock::bench {

/// The timed call. An empty one means that the side cannot compute the layer.
using Work = std::function<void()>;

/// Seeded, and uniform between -1 and 1.
Tensor random_operand(IntSpan shape, DType dtype, bool channels_last = false);

/// `prepare()` makes the operands, untimed.
void enter_layer(const std::string& contest, const std::string& side, const std::function<Work()>& prepare);

void enter_convolutions();
void enter_transformers();

}  // namespace opdock::bench
