// A vendor's stream capture and graphs. Each GPU plugin defines these functions once; they act on the current device.
#pragma once

#include <cstddef>

#include "runtime/vendor.hpp"

namespace opdock::gpu::vendor {

/// Whether the runtime's graphs can be trusted.
bool has_graphs();

/// Until `end_capture`, an allocation or a wait by this thread fails, and spoils the capture. Other threads are free.
Status begin_capture(void* stream);
/// It ends a spoilt capture too, with an error.
Status end_capture(void* stream, void** graph);
/// Lets this thread allocate, and wait for streams that are not captured. It returns what `restore_capture` takes.
int relax_capture();
void restore_capture(int mode);
Status destroy_graph(void* graph);

Status instantiate(void** executable, void* graph);
Status launch_executable(void* executable, void* stream);
Status destroy_executable(void* executable);

/// Queues the zeroing of device memory.
Status clear(void* memory, std::size_t bytes, void* stream);

}  // namespace opdock::gpu::vendor
