// Entering a kernel's `run` function.
#pragma once

#include "table/routes.hpp"

namespace opdock::core {

/// Queues the kernel on the current stream, behind whatever other streams are doing with its tensors.
OpdockStatus run_on_accelerator(const OpdockOp& op, const Kernel& kernel, Device device, OpdockKernelCall& call);

/// False if the kernel declines.
inline bool run_kernel(const OpdockOp& op, const Candidate& candidate, Device device, const OpdockValue* args,
                       OpdockTensor* const* results) {
  const Kernel& kernel = *candidate.kernel;
  OpdockKernelCall call{.struct_size = sizeof(OpdockKernelCall),
                        .dtype = to_c(candidate.dtype),
                        .args = args,
                        .results = results,
                        .context = kernel.context,
                        .stream = nullptr};
  const OpdockStatus status = device.is_cpu() ? kernel.run(&call) : run_on_accelerator(op, kernel, device, call);
  if (status != OPDOCK_DECLINED) check(status);
  return status == OPDOCK_OK;
}

}  // namespace opdock::core
