// Stream capture and graphs, over the CUDA runtime.
#include <cuda_runtime_api.h>

#include "runtime/vendor_graphs.hpp"

namespace opdock::gpu::vendor {

bool has_graphs() { return true; }

Status begin_capture(void* stream) {
  return cudaStreamBeginCapture(static_cast<cudaStream_t>(stream), cudaStreamCaptureModeThreadLocal);
}
Status end_capture(void* stream, void** graph) {
  return cudaStreamEndCapture(static_cast<cudaStream_t>(stream), reinterpret_cast<cudaGraph_t*>(graph));
}

int relax_capture() {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  return mode;
}
void restore_capture(int mode) {
  auto previous = static_cast<cudaStreamCaptureMode>(mode);
  cudaThreadExchangeStreamCaptureMode(&previous);
}

Status destroy_graph(void* graph) { return cudaGraphDestroy(static_cast<cudaGraph_t>(graph)); }

Status instantiate(void** executable, void* graph) {
  return cudaGraphInstantiate(reinterpret_cast<cudaGraphExec_t*>(executable), static_cast<cudaGraph_t>(graph), 0);
}
Status launch_executable(void* executable, void* stream) {
  return cudaGraphLaunch(static_cast<cudaGraphExec_t>(executable), static_cast<cudaStream_t>(stream));
}
Status destroy_executable(void* executable) { return cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(executable)); }

Status clear(void* memory, std::size_t bytes, void* stream) {
  return cudaMemsetAsync(memory, 0, bytes, static_cast<cudaStream_t>(stream));
}

}  // namespace opdock::gpu::vendor
