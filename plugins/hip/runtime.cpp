// The vendor's functions, over the HIP runtime for AMD's cards.
#include <hip/hip_runtime_api.h>
#include <opdock/plugin.h>

#include <cstdlib>
#include <opdock/error.hpp>
#include <tuple>

#include "architectures.hpp"
#include "runtime/vendor.hpp"

namespace opdock::gpu::vendor {
namespace {

hipStream_t as_stream(void* stream) { return static_cast<hipStream_t>(stream); }
hipEvent_t as_event(void* event) { return static_cast<hipEvent_t>(event); }

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

std::string why_no_code() {
  if (is_set("HSA_OVERRIDE_GFX_VERSION")) return {};  // The cards then pass for what it says.
  return hip::why_no_code(OPDOCK_GPU_ARCHITECTURES, hip::installed_architectures("/sys/class/kfd/kfd/topology/nodes"),
                          is_set("ROCR_VISIBLE_DEVICES") || is_set("HIP_VISIBLE_DEVICES"));
}

}  // namespace

Identity identity() { return {.device_name = "hip", .dlpack_type = 10 /* kDLROCM */}; }

std::string error_text(Status status) {
  const auto error = static_cast<hipError_t>(status);
  const std::string name = hipGetErrorName(error);
  return name == hipGetErrorString(error) ? name : to_text(hipGetErrorString(error), " (", name, ")");
}

bool is_out_of_memory(Status status) { return status == hipErrorOutOfMemory; }

Status take_error() { return hipGetLastError(); }

std::string find_devices(int* count) {
  if (std::string reason = why_no_code(); !reason.empty()) return reason;
  const Status status = hipGetDeviceCount(count);
  if (status == hipSuccess) return {};
  return status == hipErrorNoDevice ? "no AMD GPU is present or visible, or /dev/kfd cannot be opened"
                                    : "HIP cannot start: " + error_text(status);
}

Status read_properties(int index, Properties* properties) {
  hipDeviceProp_t card{};
  const Status status = hipGetDeviceProperties(&card, index);
  *properties = {.multiprocessors = card.multiProcessorCount,
                 .threads_per_multiprocessor = card.maxThreadsPerMultiProcessor,
                 .shared_bytes_per_block = static_cast<int>(card.sharedMemPerBlock),
                 .warp_size = card.warpSize,
                 .memory_bytes = card.totalGlobalMem};
  return status;
}

Status enter_device(int index, std::intptr_t* previous) {
  int current = 0;
  if (const Status status = hipGetDevice(&current)) return status;
  *previous = current;
  return hipSetDevice(index);
}

void leave_device(std::intptr_t previous) { std::ignore = hipSetDevice(static_cast<int>(previous)); }

Status allocate(void** memory, std::size_t bytes) { return hipMalloc(memory, bytes); }
Status free(void* memory) { return hipFree(memory); }

Status allocate_pinned(void** memory, std::size_t bytes) {
  return hipHostMalloc(memory, bytes, hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent);
}
Status free_pinned(void* memory) { return hipHostFree(memory); }

Status copy(void* to, const void* from, std::size_t bytes, std::int32_t direction, void* stream) {
  hipMemcpyKind kind = hipMemcpyDeviceToDevice;
  if (direction == OPDOCK_COPY_TO_DEVICE) kind = hipMemcpyHostToDevice;
  if (direction == OPDOCK_COPY_TO_HOST) kind = hipMemcpyDeviceToHost;
  return hipMemcpyAsync(to, from, bytes, kind, as_stream(stream));
}

Status copy_from_peer(void* to, int to_index, const void* from, int from_index, std::size_t bytes, void* stream) {
  return hipMemcpyPeerAsync(to, to_index, from, from_index, bytes, as_stream(stream));
}

Status create_stream(void** stream) {
  return hipStreamCreateWithFlags(reinterpret_cast<hipStream_t*>(stream), hipStreamNonBlocking);
}
Status destroy_stream(void* stream) { return hipStreamDestroy(as_stream(stream)); }
Status synchronize_stream(void* stream) { return hipStreamSynchronize(as_stream(stream)); }
Status synchronize_device() { return hipDeviceSynchronize(); }

Status create_event(void** event, bool timed) {
  return hipEventCreateWithFlags(reinterpret_cast<hipEvent_t*>(event), timed ? hipEventDefault : hipEventDisableTiming);
}
Status destroy_event(void* event) { return hipEventDestroy(as_event(event)); }
Status record_event(void* event, void* stream) { return hipEventRecord(as_event(event), as_stream(stream)); }
Status wait_event(void* stream, void* event) { return hipStreamWaitEvent(as_stream(stream), as_event(event), 0); }
Status synchronize_event(void* event) { return hipEventSynchronize(as_event(event)); }

Status query_event(void* event, bool* done) {
  const Status status = hipEventQuery(as_event(event));
  *done = status == hipSuccess;
  if (status != hipErrorNotReady) return status;
  take_error();
  return hipSuccess;
}

Status elapsed_milliseconds(float* milliseconds, void* start, void* end) {
  return hipEventElapsedTime(milliseconds, as_event(start), as_event(end));
}

}  // namespace opdock::gpu::vendor
