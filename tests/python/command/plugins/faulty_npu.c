/* Faults of synchronisation. The linker sends the example device's calls of NAME to __wrap_NAME. */
#include "fault.h"
#include "plugin.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage) */
const char* __real_npu_finish(NpuQueue* queue);
const char* __wrap_npu_finish(NpuQueue* queue) { return has("no-wait") ? NULL : __real_npu_finish(queue); }

bool __real_npu_wait_for_fence(NpuQueue* queue, NpuFence* fence);
bool __wrap_npu_wait_for_fence(NpuQueue* queue, NpuFence* fence) {
  if (has("no-event")) return true;
  return __real_npu_wait_for_fence(queue, fence);
}

/* Only kernels come this way. */
OpdockStatus __real_submit(const OpdockStream* stream, NpuCommand command, const void* parameters, size_t bytes);
OpdockStatus __wrap_submit(const OpdockStream* stream, NpuCommand command, const void* parameters, size_t bytes) {
  OpdockStream chosen = *stream;
  if (has("default-stream")) chosen.handle = NULL;
  return __real_submit(&chosen, command, parameters, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage) */
