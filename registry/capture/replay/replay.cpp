#include "capture/replay/replay.hpp"

#include <boost/scope/defer.hpp>
#include <tuple>
#include <utility>

#include "capture/replay/run_step.hpp"
#include "hooks/trace.hpp"
#include "support/messages.hpp"
#include "tensor/layout.hpp"
#include "tensor/record.hpp"

namespace opdock::core {

std::int64_t Workspace::shift_of(const Use& use) const {
  return bases[use.storage + 1] + use.offset() - reinterpret_cast<std::intptr_t>(holders[use.storage].raw_data());
}

bool Workspace::is_its_holder(const Use& use) const {
  return shift_of(use) == 0 && has_same_geometry(holders[use.storage], use.view);
}

Tensor Workspace::bind(const Use& use) const {
  const Tensor& holder = holders[use.storage];
  return is_its_holder(use) ? holder : view_like(*holder.handle(), *use.view.handle(), shift_of(use));
}

void Workspace::place(StorageId storage, Tensor holder, std::int64_t shift) {
  bases[storage + 1] = reinterpret_cast<std::intptr_t>(holder.raw_data()) + shift;
  holders[storage] = std::move(holder);
}

Replayer::Replayer(Graph graph) : graph_(std::move(graph)), memory_(graph_) {
  instructions_.reserve(graph_.steps.size());
  for (const Step& step : graph_.steps) {
    instructions_.push_back({DirectStep::of(step, repeated_numbers_), &step, tensor_count_});
    if (!instructions_.back().direct) tensor_count_ += step.uses.size();
  }
  std::vector<bool> is_listed(graph_.storages.size());
  for (const Use& use : graph_.result_uses) {
    is_first_of_new_storage_.push_back(graph_.storages[use.storage].home == Home::result && !is_listed[use.storage]);
    if (!is_first_of_new_storage_.back()) continue;
    is_listed[use.storage] = true;
    new_results_.push_back({.storage = use.storage, .model = graph_.covers(use) ? &use : nullptr});
  }
}

std::unique_ptr<Workspace> Replayer::make_workspace() const {
  auto workspace = std::make_unique<Workspace>();
  workspace->holders.resize(graph_.storages.size());
  workspace->bases.resize(graph_.storages.size() + 1);
  std::vector<Tensor> blocks;
  blocks.reserve(memory_.blocks.size());
  for (const auto& [device, bytes] : memory_.blocks) blocks.push_back(allocate_tensor({bytes}, DType::uint8, device));
  for (StorageId id = 0; id < std::ssize(graph_.storages); ++id) {
    const Tensor& memory = graph_.storages[id].memory;
    if (memory.defined()) workspace->place(id, memory, -memory.handle()->byte_offset);
    if (const auto [block, offset] = memory_.places[id]; block >= 0) workspace->place(id, blocks[block], offset);
  }
  workspace->tensors.reserve(tensor_count_);
  for (const Instruction& instruction : instructions_) {
    if (instruction.direct) continue;
    for (const Use& use : instruction.step->uses)
      workspace->tensors.push_back(moves(use) ? Tensor() : workspace->bind(use));
  }
  workspace->device_graphs = DeviceGraphs::of(graph_, *workspace);
  return workspace;
}

void Replayer::allocate_results(Workspace& workspace) const {
  for (const auto& [id, model] : new_results_) {
    const Storage& storage = graph_.storages[id];
    if (model == nullptr) {
      workspace.place(id, allocate_tensor({storage.bytes}, DType::uint8, storage.device), 0);
    } else if (const Tensor& view = model->view; view.is_contiguous() && storage.device.is_cpu()) {
      workspace.place(id, Tensor::adopt(allocate_like(*view.handle(), view.dtype())), 0);
    } else {
      workspace.place(id, allocate_tensor(view.shape(), view.dtype(), storage.device, view.handle()), 0);
    }
  }
}

[[gnu::noinline]] void Replayer::run_with_tensors(const Instruction& instruction, Workspace& workspace) const {
  const std::vector<Use>& uses = instruction.step->uses;
  const std::span tensors(workspace.tensors.data() + instruction.first_tensor, uses.size());
  for (std::size_t index = 0; index < uses.size(); ++index) {
    if (moves(uses[index])) tensors[index] = workspace.bind(uses[index]);
  }
  run_step(*instruction.step, tensors);
  for (std::size_t index = 0; index < uses.size(); ++index) {
    if (moves(uses[index])) tensors[index] = {};
  }
}

void Replayer::run_steps(Workspace& workspace) const {
  const std::intptr_t* const bases = workspace.bases.data() + 1;
  const auto run_one = [&](const Instruction& instruction) __attribute__((always_inline)) {
    if (!instruction.direct) {
      run_with_tensors(instruction, workspace);
    } else if (const OpdockStatus status = instruction.direct->run(bases); status != OPDOCK_OK) {
      check(blame(instruction.step->op->name, status));
    }
  };
  if (!is_tracing()) {
    if (workspace.device_graphs != nullptr) [[unlikely]] {
      workspace.device_graphs->replay([&](std::size_t step) { run_one(instructions_[step]); });
      return;
    }
    for (const Instruction& instruction : instructions_) run_one(instruction);
    return;
  }
  for (const Instruction& instruction : instructions_) {
    OptionalSpan span;
    begin_step(span, *instruction.step);
    run_one(instruction);
  }
}

/// From the last, so that the first result in a new storage can take over the workspace's reference to it.
void Replayer::hand_over_results(Workspace& workspace, std::span<Tensor> results) const {
  for (std::size_t index = results.size(); index-- > 0;) {
    const Use& use = graph_.result_uses[index];
    const bool takes_over = is_first_of_new_storage_[index] && workspace.is_its_holder(use);
    results[index] = takes_over ? std::move(workspace.holders[use.storage]) : workspace.bind(use);
  }
  for (const NewResult& result : new_results_) workspace.holders[result.storage] = {};
}

// After an error the workspace is destroyed, and lets go of the caller's tensors that way.
void Replayer::run(std::span<const Tensor> inputs, std::span<Tensor> results) const {
  std::unique_ptr<Workspace> workspace = idle_.take();
  if (workspace == nullptr) workspace = make_workspace();
  {
    // The inputs are only borrowed: counting references to them would cost more than a small op.
    const boost::scope::defer_guard give_back([&] {
      for (const Use& use : graph_.input_uses) std::ignore = workspace->holders[use.storage].release();
    });
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const Use& use = graph_.input_uses[index];
      workspace->place(use.storage, Tensor::adopt(inputs[index].handle()), -use.offset());
    }
    allocate_results(*workspace);
    run_steps(*workspace);
    hand_over_results(*workspace, results);
  }
  idle_.keep(std::move(workspace), workspace_bytes_);
}

}  // namespace opdock::core
