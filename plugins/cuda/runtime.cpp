// The vendor's functions, over the CUDA runtime. A null stream is the legacy default stream, as it is in PyTorch.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <opdock/plugin.h>

#include <opdock/error.hpp>

#include "architectures.hpp"
#include "runtime/vendor.hpp"

namespace opdock::gpu::vendor {
namespace {

cudaStream_t as_stream(void* stream) { return static_cast<cudaStream_t>(stream); }
cudaEvent_t as_event(void* event) { return static_cast<cudaEvent_t>(event); }

std::string version_text(int version) { return to_text(version / 1000, ".", version % 1000 / 10); }

std::string why_no_devices(Status status) {
  take_error();
  if (status == cudaErrorNoDevice) return "no CUDA device is present or visible";
  if (status != cudaErrorInsufficientDriver) return "CUDA cannot start: " + error_text(status);
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed";
  return to_text("the NVIDIA driver is for CUDA ", version_text(driver), ", and this plugin was built with ",
                 version_text(CUDART_VERSION));
}

/// Null if the driver lacks it.
template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  cudaGetDriverEntryPointByVersion(name, &address, CUDA_VERSION / 1000 * 1000, cudaEnableDefault, nullptr);
  return reinterpret_cast<Function*>(address);
}

}  // namespace

Identity identity() { return {.device_name = "cuda", .dlpack_type = 2 /* kDLCUDA */}; }

std::string error_text(Status status) {
  const auto error = static_cast<cudaError_t>(status);
  const bool lacks_code = error == cudaErrorNoKernelImageForDevice || error == cudaErrorUnsupportedPtxVersion;
  return to_text(cudaGetErrorString(error), " (", cudaGetErrorName(error), ")",
                 lacks_code ? "; the plugin was built for the architectures " OPDOCK_GPU_ARCHITECTURES : "");
}

bool is_out_of_memory(Status status) { return status == cudaErrorMemoryAllocation; }

Status take_error() { return cudaGetLastError(); }

std::string find_devices(int* count) {
  if (const Status status = cudaGetDeviceCount(count)) return why_no_devices(status);
  int major = 0;
  int minor = 0;
  for (int index = 0; index < *count; ++index) {
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index);
    if (cuda::has_code_for(OPDOCK_GPU_ARCHITECTURES, major * 10 + minor)) return {};
  }
  return to_text("the card is of architecture ", major * 10 + minor,
                 ", and the plugin was built for the architectures " OPDOCK_GPU_ARCHITECTURES);
}

Status read_properties(int index, Properties* properties) {
  cudaDeviceProp card{};
  const Status status = cudaGetDeviceProperties(&card, index);
  *properties = {.multiprocessors = card.multiProcessorCount,
                 .threads_per_multiprocessor = card.maxThreadsPerMultiProcessor,
                 .shared_bytes_per_block = static_cast<int>(card.sharedMemPerBlock),
                 .warp_size = card.warpSize,
                 .memory_bytes = card.totalGlobalMem};
  return status;
}

// A thread's current device is its current context, if it has one. Going back by cudaSetDevice would create a context
// on device 0, which takes hundreds of megabytes, for a thread that had none.
Status enter_device(int index, std::intptr_t* previous) {
  static auto* const get_context = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  if (get_context == nullptr || get_context(&context) != CUDA_SUCCESS) return cudaErrorInitializationError;
  *previous = reinterpret_cast<std::intptr_t>(context);
  return cudaSetDevice(index);
}

void leave_device(std::intptr_t previous) {
  static auto* const set_context = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (set_context != nullptr) set_context(reinterpret_cast<CUcontext>(previous));
}

Status allocate(void** memory, std::size_t bytes) { return cudaMalloc(memory, bytes); }
Status free(void* memory) { return cudaFree(memory); }

Status allocate_pinned(void** memory, std::size_t bytes) {
  return cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}
Status free_pinned(void* memory) { return cudaFreeHost(memory); }

// With pageable memory on the host's side the call may block, and an upload may still be under way when it returns.
Status copy(void* to, const void* from, std::size_t bytes, std::int32_t direction, void* stream) {
  cudaMemcpyKind kind = cudaMemcpyDeviceToDevice;
  if (direction == OPDOCK_COPY_TO_DEVICE) kind = cudaMemcpyHostToDevice;
  if (direction == OPDOCK_COPY_TO_HOST) kind = cudaMemcpyDeviceToHost;
  return cudaMemcpyAsync(to, from, bytes, kind, as_stream(stream));
}

Status copy_from_peer(void* to, int to_index, const void* from, int from_index, std::size_t bytes, void* stream) {
  return cudaMemcpyPeerAsync(to, to_index, from, from_index, bytes, as_stream(stream));
}

Status create_stream(void** stream) {
  return cudaStreamCreateWithFlags(reinterpret_cast<cudaStream_t*>(stream), cudaStreamNonBlocking);
}
Status destroy_stream(void* stream) { return cudaStreamDestroy(as_stream(stream)); }
Status synchronize_stream(void* stream) { return cudaStreamSynchronize(as_stream(stream)); }
Status synchronize_device() { return cudaDeviceSynchronize(); }

Status create_event(void** event, bool timed) {
  return cudaEventCreateWithFlags(reinterpret_cast<cudaEvent_t*>(event),
                                  timed ? cudaEventDefault : cudaEventDisableTiming);
}
Status destroy_event(void* event) { return cudaEventDestroy(as_event(event)); }
Status record_event(void* event, void* stream) { return cudaEventRecord(as_event(event), as_stream(stream)); }
Status wait_event(void* stream, void* event) { return cudaStreamWaitEvent(as_stream(stream), as_event(event), 0); }
Status synchronize_event(void* event) { return cudaEventSynchronize(as_event(event)); }

Status query_event(void* event, bool* done) {
  const Status status = cudaEventQuery(as_event(event));
  *done = status == cudaSuccess;
  if (status != cudaErrorNotReady) return status;
  take_error();
  return cudaSuccess;
}

Status elapsed_milliseconds(float* milliseconds, void* start, void* end) {
  return cudaEventElapsedTime(milliseconds, as_event(start), as_event(end));
}

}  // namespace opdock::gpu::vendor
