// A vendor's host runtime, as the device and the launches use it. Each GPU plugin defines these functions once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace opdock::gpu::vendor {

/// The vendor's own error code. Zero is success.
using Status = int;

struct Identity {
  const char* device_name;   ///< "cuda"
  std::int32_t dlpack_type;  ///< 0 for none
};
Identity identity();

struct Properties {
  int multiprocessors;
  int threads_per_multiprocessor;
  int shared_bytes_per_block;
  int warp_size;
  std::size_t memory_bytes;
};

/// Its name and meaning.
std::string error_text(Status status);
bool is_out_of_memory(Status status);
/// This thread's latest error, such as that of a launch, which is then forgotten.
Status take_error();

/// Why no device can be used, or nothing and their `count`.
std::string find_devices(int* count);
Status read_properties(int index, Properties* properties);

/// Makes a device this thread's current one, and stores what `leave_device` needs to undo that.
Status enter_device(int index, std::intptr_t* previous);
void leave_device(std::intptr_t previous);

// The rest act on the current device. A null `stream` is its default stream.

Status allocate(void** memory, std::size_t bytes);
Status free(void* memory);
/// Host memory that kernels of every device can use by the same address.
Status allocate_pinned(void** memory, std::size_t bytes);
Status free_pinned(void* memory);

/// Queues a copy. `direction` is an OPDOCK_COPY_* value.
Status copy(void* to, const void* from, std::size_t bytes, std::int32_t direction, void* stream);
Status copy_from_peer(void* to, int to_index, const void* from, int from_index, std::size_t bytes, void* stream);

/// It runs beside the default stream, and neither waits for the other.
Status create_stream(void** stream);
Status destroy_stream(void* stream);
Status synchronize_stream(void* stream);
Status synchronize_device();

Status create_event(void** event, bool timed);
/// May come while the event, or a wait for it, is pending.
Status destroy_event(void* event);
Status record_event(void* event, void* stream);
Status wait_event(void* stream, void* event);
Status query_event(void* event, bool* done);
Status synchronize_event(void* event);
Status elapsed_milliseconds(float* milliseconds, void* start, void* end);

}  // namespace opdock::gpu::vendor
