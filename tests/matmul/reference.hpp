// Plain loops that judge a matrix product.
#pragma once

#include "kernels/operands.hpp"

namespace opdock::testing {

/// Integers must be exact, and other numbers within the error of their sum plus one rounding.
::testing::AssertionResult is_matmul(const Tensor& result, const Tensor& left, const Tensor& right);
::testing::AssertionResult is_linear(const Tensor& result, const Tensor& input, const Tensor& weight,
                                     const Tensor& bias = {});

}  // namespace opdock::testing
