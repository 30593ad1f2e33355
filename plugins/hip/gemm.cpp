// The HIP plugin uses no BLAS, so the shared kernels compute every product.
#include "library/gemm.hpp"

namespace opdock::gpu {

bool has_gemm(const Queue& /*queue*/, DType /*dtype*/) { return false; }
bool gemm(const Queue& /*queue*/, const Gemm& /*call*/) { return false; }

}  // namespace opdock::gpu
