// Picks the primitives of the compiler at hand.
#pragma once

#include <opdock/gpu/basics.hpp>

#if defined(__CUDACC__) || defined(__HIPCC__)
#include <opdock/gpu/target_gpu.cuh>
#elif defined(OPDOCK_GPU_TARGET_HEADER)
#include OPDOCK_GPU_TARGET_HEADER
#else
#error "GPU kernels are compiled by nvcc or by HIP"
#endif
