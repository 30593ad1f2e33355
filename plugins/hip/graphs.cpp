// Stream capture and graphs, over the HIP runtime.
#include <hip/hip_runtime_api.h>

#include <tuple>

#include "runtime/vendor_graphs.hpp"

namespace opdock::gpu::vendor {

// Early releases could launch a kernel with another graph's arguments, so graphs are used from ROCm 5.3 on.
bool has_graphs() {
  constexpr int kRelease53 = 50'300'000;
  int version = 0;
  return hipRuntimeGetVersion(&version) == hipSuccess && version >= kRelease53;
}

Status begin_capture(void* stream) {
  return hipStreamBeginCapture(static_cast<hipStream_t>(stream), hipStreamCaptureModeThreadLocal);
}
Status end_capture(void* stream, void** graph) {
  return hipStreamEndCapture(static_cast<hipStream_t>(stream), reinterpret_cast<hipGraph_t*>(graph));
}

int relax_capture() {
  hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
  std::ignore = hipThreadExchangeStreamCaptureMode(&mode);
  return mode;
}
void restore_capture(int mode) {
  auto previous = static_cast<hipStreamCaptureMode>(mode);
  std::ignore = hipThreadExchangeStreamCaptureMode(&previous);
}

Status destroy_graph(void* graph) { return hipGraphDestroy(static_cast<hipGraph_t>(graph)); }

Status instantiate(void** executable, void* graph) {
  return hipGraphInstantiate(reinterpret_cast<hipGraphExec_t*>(executable), static_cast<hipGraph_t>(graph), nullptr,
                             nullptr, 0);
}
Status launch_executable(void* executable, void* stream) {
  return hipGraphLaunch(static_cast<hipGraphExec_t>(executable), static_cast<hipStream_t>(stream));
}
Status destroy_executable(void* executable) { return hipGraphExecDestroy(static_cast<hipGraphExec_t>(executable)); }

Status clear(void* memory, std::size_t bytes, void* stream) {
  return hipMemsetAsync(memory, 0, bytes, static_cast<hipStream_t>(stream));
}

}  // namespace opdock::gpu::vendor
