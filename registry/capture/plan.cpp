// Making a plan: calling the function, and optimising what it recorded.
#include "capture/plan.hpp"

#include <algorithm>

#include "capture/passes/chains.hpp"
#include "capture/passes/claims.hpp"
#include "capture/passes/simplify.hpp"
#include "device/types.hpp"
#include "dispatch/arguments.hpp"
#include "dispatch/owned_values.hpp"
#include "dispatch/watch.hpp"
#include "hooks/capture.hpp"
#include "random/generator.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

std::vector<Tensor> views_of(std::span<const Use> uses) {
  std::vector<Tensor> views;
  for (const Use& use : uses) views.push_back(use.view);
  return views;
}

bool may_wait(const Step& step) {
  return (step.op != nullptr && step.op->is(OPDOCK_OP_COLLECTIVE)) ||
         std::ranges::any_of(step.uses, [](const Use& use) { return is_accelerator(use.view.device()); });
}

Recording record(Recorder& recorder, OpdockCapturedFn function, void* context, std::span<const Tensor> examples) {
  const RecorderScope scope(&recorder, nullptr);
  const std::vector<Tensor> inputs = recorder.begin(examples);
  OwnedValues returned(1);
  returned.receive([&](OpdockValue* slot) { return function(context, Tensors(inputs).as.tensors, slot); });
  const std::int32_t kind = returned[0].kind;
  if (kind > OPDOCK_VALUE_NONE && kind != OPDOCK_VALUE_TENSOR && kind != OPDOCK_VALUE_TENSORS) {
    fail<TypeError>("a captured function must return tensors, or nothing");
  }
  std::vector<Tensor> results;
  for_each_tensor(returned[0], [&](const Tensor& result) { results.push_back(result); });
  for (const auto& [generator, twin] : recorder.new_generators) {
    if (generator->references > 1) {
      fail<ValueError>("a generator that the captured function made outlives it; make that one before the capture");
    }
  }
  return recorder.end(results);
}

}  // namespace

std::unique_ptr<OpdockPlan> capture(OpdockCapturedFn function, void* context, std::span<const Tensor> examples,
                                    std::span<const Tensor> constants, bool fuses) {
  if (capturing != nullptr) fail<ValueError>("a captured function cannot start another capture");
  const Watcher watcher;
  Recording recorded = [&] {
    Recorder recorder(constants);
    return record(recorder, function, context, examples);
  }();
  return std::make_unique<OpdockPlan>(std::move(recorded), fuses);
}

}  // namespace opdock::core

using namespace opdock;
using namespace opdock::core;

OpdockPlan::OpdockPlan(Recording recording, bool fuses) {
  Graph& graph = recording.graph;
  const std::vector<Tensor> input_views = views_of(graph.input_uses);
  BoundArgs inputs(graph.inputs, input_views);
  for_each_tensor(inputs[0], [&](const Tensor& example) { examples_.push_back(example); });

  survey_outer_memory(graph);
  writes_outer_ = std::ranges::any_of(outer_, &Outer::is_written);
  if (writes_outer_ && outer_.size() > 1) {
    Graph careful{graph.storages,   std::move(recording.careful), graph.inputs, graph.input_uses, graph.results,
                  graph.result_uses};
    rename_overwritten(careful);
    drop_unused_constants(careful);
    careful_ = std::make_unique<Replayer>(std::move(careful));
  }
  recording.careful.clear();

  info_.struct_size = sizeof info_;
  info_.input_count = graph.inputs.values().front().count;
  info_.result_count = graph.results.values().front().count;
  info_.recorded_steps = std::ssize(graph.steps);
  rename_overwritten(graph);
  info_.dead_steps = drop_dead_steps(graph);
  info_.folded_steps = fold_constants(graph);
  if (fuses) {
    info_.fused_steps = offer_to_fusers(graph);
    info_.fused_steps += fuse_chains(graph);
  }
  drop_unused_constants(graph);
  info_.steps = std::ssize(graph.steps);
  for (const Storage& storage : graph.storages) {
    if (storage.home == Home::constant && storage.memory.defined()) info_.constant_bytes += storage.bytes;
  }
  for (const Step& step : graph.steps) {
    for (const Use& use : step.uses) info_.touched_elements += use.view.numel();
    info_.waiting_steps += may_wait(step) ? 1 : 0;
  }
  replayer_ = std::make_unique<Replayer>(std::move(graph));
  info_.workspace_bytes = replayer_->memory().total_bytes();
}

void OpdockPlan::survey_outer_memory(const Graph& graph) {
  std::vector<Outer> all(graph.storages.size());
  for (const Step& step : graph.steps) {
    for (const Use& use : step.uses) all[use.storage].is_written |= use.writes;
  }
  for (const Use& use : graph.result_uses) {
    if (graph.storages[use.storage].home != Home::input) continue;
    const Use& input = graph.input_uses[use.storage];
    all[use.storage].is_viewed |= use.offset() != input.offset() || !has_same_geometry(use.view, input.view);
  }
  for (StorageId id = 0; id < std::ssize(all); ++id) {
    all[id].memory = graph.storages[id].memory;
    const Home home = graph.storages[id].home;
    if (home == Home::input || home == Home::closed_over) outer_.push_back(all[id]);
  }
}
