// A graph made ready to run, and the memory in which it runs.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "capture/graph.hpp"
#include "capture/replay/device_graphs.hpp"
#include "capture/replay/direct_step.hpp"
#include "capture/replay/idle_workspaces.hpp"
#include "capture/replay/memory_plan.hpp"

namespace opdock::core {

/// What one replay at a time needs. All that does not change between replays is set up once.
struct Workspace {
  /// How many bytes past the data of its storage's holder a use starts.
  std::int64_t shift_of(const Use& use) const;
  bool is_its_holder(const Use& use) const;
  /// The real tensor for a use.
  Tensor bind(const Use& use) const;
  /// Makes the storage start `shift` bytes past the data of `holder`.
  void place(StorageId storage, Tensor holder, std::int64_t shift);

  std::vector<Tensor> holders;       ///< per storage, a tensor in its allocation
  std::vector<std::intptr_t> bases;  ///< a zero, and then the start of each storage
  std::vector<Tensor> tensors;       ///< per use of the steps that are not direct; those that move, only in their step
  std::unique_ptr<DeviceGraphs> device_graphs;  ///< may be null
  IdleWorkspaces::Share share;
};

class Replayer {
 public:
  explicit Replayer(Graph graph);
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer() = default;

  const Graph& graph() const { return graph_; }
  const MemoryPlan& memory() const { return memory_; }

  /// `inputs` and `results` have a strided tensor per use, and the inputs have the very strides of those. Any number of
  /// threads may call it at once.
  void run(std::span<const Tensor> inputs, std::span<Tensor> results) const;

 private:
  struct Instruction {
    std::optional<DirectStep> direct;
    const Step* step;
    std::size_t first_tensor;  ///< in Workspace::tensors
  };
  /// A storage that each replay allocates.
  struct NewResult {
    StorageId storage;
    const Use* model;  ///< a result that is the whole of it, or null
  };

  bool moves(const Use& use) const { return graph_.storages[use.storage].moves_between_replays(); }
  std::unique_ptr<Workspace> make_workspace() const;
  void allocate_results(Workspace& workspace) const;
  void run_with_tensors(const Instruction& instruction, Workspace& workspace) const;
  void run_steps(Workspace& workspace) const;
  void hand_over_results(Workspace& workspace, std::span<Tensor> results) const;

  Graph graph_;
  MemoryPlan memory_;
  std::vector<Instruction> instructions_;
  std::size_t tensor_count_ = 0;
  std::vector<Tensor> repeated_numbers_;
  std::vector<NewResult> new_results_;
  std::vector<bool> is_first_of_new_storage_;  ///< per result

  std::int64_t workspace_bytes_ = memory_.total_bytes();
  mutable IdleWorkspaces idle_;
};

}  // namespace opdock::core
