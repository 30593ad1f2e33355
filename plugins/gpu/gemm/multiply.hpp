// The matrix product, for other kernels.
#pragma once

#include <opdock/families/matrix_product.hpp>
#include <opdock/gpu/queue.hpp>

namespace opdock::gpu {

/// result = alpha * left * right + beta * bias.
struct ScaledBatch {
  BatchedProduct batch;
  const Tensor& result;
  const Tensor* bias = nullptr;  ///< may be the result itself
  Scalar alpha = 1;
  Scalar beta = 1;
};

void multiply(const Queue& queue, ScaledBatch& product);

}  // namespace opdock::gpu
