// Where the simulator's work goes: it is done at once, or added to the graph that its stream is capturing.
#pragma once

#include <functional>

namespace opdock::gpu::sim {

/// Returns a status as the vendor's functions do. It must hold by value all that it uses but the device's memory.
using Work = std::function<int()>;

/// While this thread captures a stream, work for any other is a misuse: a GPU would leave it out of the graph.
int enqueue(void* stream, Work work);

bool is_captured(void* stream);

/// For a call that cannot be captured. If this thread is capturing, it is a misuse, and spoils the graph.
int forbid_in_capture(const char* call);
/// Likewise, unless the capture has been relaxed.
int forbid_in_strict_capture(const char* call);

}  // namespace opdock::gpu::sim
