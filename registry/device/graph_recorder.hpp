// Recording one thread's work on a device as a graph of its plugin's, instead of running it.
#pragma once

#include <opdock/device_graph.h>

#include <atomic>
#include <memory>
#include <vector>

#include "device/types.hpp"

namespace opdock::core {

struct BufferReleaser {
  void operator()(DeviceBuffer* buffer) const { DeviceMemory::release(buffer); }
};
/// The scratch memory of recorded kernels. Graphs that share it must count as writing all of it.
using GraphScratch = std::vector<std::unique_ptr<DeviceBuffer, BufferReleaser>>;

struct GraphDestroyer {
  /// Waits for the stream first.
  void operator()(void* graph) const;

  Accelerator* owner;
  StreamSet launched_on;
};
using DeviceGraph = std::unique_ptr<void, GraphDestroyer>;

/// While it lives, this thread's current stream on the device is a recording one, and other threads queue nothing
/// there. No buffer is ordered meanwhile: each launch of the graph has to declare them.
class GraphRecorder {
 public:
  /// For the current stream of a device that has graphs.
  GraphRecorder(Accelerator& accelerator, GraphScratch& scratch);
  GraphRecorder(const GraphRecorder&) = delete;
  GraphRecorder& operator=(const GraphRecorder&) = delete;
  ~GraphRecorder();

  /// Ends the recording. Without this call, it is discarded.
  DeviceGraph finish();

  static GraphRecorder* of_this_thread() {
    return recorders.load(std::memory_order_relaxed) != 0 ? this_threads : nullptr;
  }
  /// Stands before whatever a graph could not repeat. If this thread is recording, it throws DeviceError.
  static void forbid() {
    if (GraphRecorder* const recorder = of_this_thread()) recorder->refuse();
  }

  /// Null for another device's.
  Stream* stream_among(const Streams& streams) { return &streams == &accelerator_.streams ? &stream_ : nullptr; }
  /// The smallest scratch buffer of at least `bytes` that no tensor has now, or null.
  DeviceBuffer* take_scratch(const DeviceMemory& memory, std::size_t bytes);
  /// Takes a buffer whose last tensor has gone, since the graph may use it.
  void keep(DeviceBuffer* buffer) noexcept;

 private:
  [[noreturn]] void refuse();
  OpdockStatus end(void** graph) noexcept;

  static inline constinit std::atomic<int> recorders = 0;
  static inline constinit thread_local GraphRecorder* this_threads = nullptr;

  Accelerator& accelerator_;
  GraphScratch& scratch_;
  std::size_t buffers_taken_ = 0;
  DeviceMemory::Access no_other_work_;
  Stream stream_;
  bool spoilt_ = false;  ///< even if a kernel has swallowed the error
};

}  // namespace opdock::core
