// The matrix product, for other kernels.
#pragma once

#include <opdock/families/matrix_product.hpp>
#include <opdock/formula/traits.hpp>

namespace opdock::gemm::inline OPDOCK_ISA {

/// The bias may be the result itself. `dtype` is one that `matmul` takes.
void multiply_as(DType dtype, BatchedProduct& batch);

}  // namespace opdock::gemm::inline OPDOCK_ISA
