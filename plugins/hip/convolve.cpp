// The HIP plugin uses no library for convolutions, so the shared kernels compute them all.
#include "library/convolve.hpp"

namespace opdock::gpu {

bool has_convolution(const Queue& /*queue*/) { return false; }
bool convolve(const Queue& /*queue*/, const VendorConvolution& /*call*/) { return false; }

}  // namespace opdock::gpu
