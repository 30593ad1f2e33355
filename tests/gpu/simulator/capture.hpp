// Where the simulator's work goes: it is done at once, or added to the graph that its stream is capturing.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

/// For tests, which read it through ctypes.
struct OpdockSimCounts {
  std::atomic<std::int64_t> direct_launches;  ///< of kernels, copies and libraries
  std::atomic<std::int64_t> graph_launches;
  std::atomic<std::int64_t> graphs_made;
  std::atomic<std::int64_t> graphs_alive;
  std::atomic<std::int64_t> waits_between_streams;
};
extern OpdockSimCounts opdock_sim_counts;

namespace opdock::gpu::sim {

/// Returns a status as the vendor's functions do. It must hold by value all that it uses but the device's memory.
using Work = std::function<int()>;

/// While this thread captures a stream, work for any other is a misuse: a GPU would leave it out of the graph.
int enqueue(void* stream, Work work);

/// While this is set, no event is done and a wait for any stream blocks, as behind a kernel that hangs.
void hold_up_streams(bool held);

bool is_captured(void* stream);

/// For a call that cannot be captured. If this thread is capturing, it is a misuse, and spoils the graph.
int forbid_in_capture(const char* call);
/// Likewise, unless the capture has been relaxed.
int forbid_in_strict_capture(const char* call);

}  // namespace opdock::gpu::sim
