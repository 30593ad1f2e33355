/* Recording a device's work once, to launch it many times with one call. Plans use it; see docs/devices.md. */
#ifndef OPDOCK_DEVICE_GRAPH_H
#define OPDOCK_DEVICE_GRAPH_H

#include <opdock/plugin.h>

/* OpdockDeviceDef::graphs points to this, which must stay valid. Set every function.
 *
 * Between `begin` and `end` the core calls kernels, and `copy` within the device, with the recording stream. Each such
 * call has been made for real before, with tensors of the same shapes. It also calls `allocate`, for scratch tensors,
 * which then live as long as the graph. Other threads queue nothing on the device meanwhile, but may wait for its
 * streams.
 *
 * A kernel must queue the same work whenever it has the same arguments and addresses. One that cannot be recorded
 * fails, and is launched directly from then on. So is one that waits, or copies to or from the host: the core sees to
 * that. */
typedef struct OpdockDeviceGraphDef {
  uint32_t struct_size;

  /* Stores the handle of a recording stream, which runs nothing. The graph will be launched on `stream` only. */
  OpdockStatus (*begin)(const OpdockStream* stream, void** handle);
  /* Comes on the thread of `begin`, and ends the recording even if it fails. A null `graph` discards the work. */
  OpdockStatus (*end)(const OpdockStream* recording, void** graph);
  /* Queues the recorded work. A launch of the same graph may still be pending. */
  OpdockStatus (*launch)(const OpdockStream* stream, void* graph);
  /* No launch of it is pending. Its stream may have been destroyed. */
  void (*destroy)(const OpdockStream* default_stream, void* graph);
} OpdockDeviceGraphDef;

#endif
