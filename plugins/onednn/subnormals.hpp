// The processor's bfloat16 dot products, which oneDNN uses, take subnormal inputs and sums for zero.
#pragma once

#include <opdock/families/matrix_product.hpp>

namespace opdock::onednn {

int least_exponent_of_right(const BatchedProduct& batch);

/// Reads the other bfloat16 inputs of `batch`, and tells whether any input, or any sum of their products, could be
/// subnormal. Each matrix must have a stride of 1.
bool may_meet_subnormals(const BatchedProduct& batch, int right_exponent);

/// Likewise for sums of products of two tensors' elements, and a `bias` that may be undefined. None may have gaps.
bool may_meet_subnormals(const Tensor& left, const Tensor& right, const Tensor& bias);

}  // namespace opdock::onednn
