// Replaying runs of a plan's steps as a device's graphs, each with one launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "capture/graph.hpp"
#include "device/graph_recorder.hpp"

namespace opdock::core {

struct Workspace;

/// The graphs of one workspace. A graph holds addresses, so it takes an input or a result to stay where it was at the
/// first replay. Once one has been seen to move, the steps that use it are left out and launched directly, as is any
/// step that turns out not to be recordable. Runs thus only ever split, and a loop soon stops recording.
class DeviceGraphs {
 public:
  using RunStep = std::function<void(std::size_t)>;

  /// Null if the plan has no run for a graph. Both must outlive the result.
  static std::unique_ptr<DeviceGraphs> of(const Graph& graph, const Workspace& workspace);
  DeviceGraphs(const Graph& graph, const Workspace& workspace);

  /// Queues all the steps. `run_step` takes the number of one, and does it on the current stream.
  void replay(const RunStep& run_step);

 private:
  /// A stream's place may be taken by a later one.
  struct OnStream {
    const Stream* stream;
    std::uint64_t generation;
    DeviceGraph graph{nullptr, {}};
  };
  struct Touch {
    StorageId storage;
    bool writes;
  };
  struct Run {
    std::size_t begin;
    std::size_t end;
    Accelerator* accelerator;
    std::vector<Touch> touches{};  ///< one for each buffer
    /// The streams that have run it directly, so that whatever its kernels set up at first use is there.
    std::vector<OnStream> streams{};
  };
  using Runs = std::list<Run>;

  bool is_recordable(std::size_t step) const;
  Runs find_runs(std::size_t begin, std::size_t end) const;
  void list_touches(Run& run) const;
  Runs::iterator split(Runs::iterator run);
  void leave_out_what_moved();

  DeviceGraph record(const Run& run, const RunStep& run_step);
  void launch(const Run& run, void* graph) const;

  const Graph& graph_;
  const Workspace& workspace_;
  std::vector<bool> refused_;  ///< per step
  std::vector<bool> moved_;    ///< per storage
  /// The inputs and results that have not moved, and where they were; 0 before the first replay.
  std::vector<std::pair<StorageId, std::intptr_t>> steady_;
  GraphScratch scratch_;
  Runs runs_;
};

}  // namespace opdock::core
