#include "capture/passes/simplify.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "capture/replay/run_step.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

/// Per storage, how many uses by steps pass `test`.
std::vector<std::int64_t> count_uses(const Graph& graph, bool Use::* test) {
  std::vector<std::int64_t> counts(graph.storages.size());
  for (const Step& step : graph.steps) {
    for (const Use& use : step.uses) counts[use.storage] += use.*test ? 1 : 0;
  }
  return counts;
}

/// Keeps, in order, the steps for which `stays` is true, and gives the number of the others.
template <class Stays>
std::int64_t keep_steps(Graph& graph, Stays stays) {
  std::vector<Step> kept;
  for (Step& step : graph.steps) {
    if (stays(step)) kept.push_back(std::move(step));
  }
  const std::int64_t gone = std::ssize(graph.steps) - std::ssize(kept);
  graph.steps = std::move(kept);
  return gone;
}

bool is_foldable(const Graph& graph, const Step& step, std::span<const std::int64_t> writers) {
  return !step.has_effects() && std::ranges::all_of(step.uses, [&](const Use& use) {
    const Home home = graph.storages[use.storage].home;
    return use.writes ? home == Home::workspace && writers[use.storage] == 1 : home == Home::constant;
  });
}

}  // namespace

void rename_overwritten(Graph& graph) {
  std::vector<StorageId> latest(graph.storages.size());
  std::iota(latest.begin(), latest.end(), 0);
  std::vector<bool> is_used(latest.size());
  for (Step& step : graph.steps) {
    const auto writers = std::ranges::count(step.uses, true, &Use::writes);
    std::vector<std::pair<StorageId, StorageId>> renamed;
    for (Use& use : step.uses) {
      const StorageId original = std::exchange(use.storage, latest[use.storage]);
      const bool starts_afresh = use.writes && !use.reads && is_used[original] && writers == 1 &&
                                 graph.storages[original].home == Home::workspace && graph.covers(use);
      if (starts_afresh) renamed.emplace_back(original, use.storage = graph.add(graph.storages[original]));
      is_used[original] = true;
    }
    for (const auto& [original, fresh] : renamed) latest[original] = fresh;
  }
  for (Use& use : graph.result_uses) {
    use.storage = latest[use.storage];
    Home& home = graph.storages[use.storage].home;
    if (home == Home::workspace) home = Home::result;
  }
}

std::int64_t drop_dead_steps(Graph& graph) {
  std::vector<bool> is_read_later(graph.storages.size());
  const auto matters = [&](const Use& use) {
    return use.writes && (is_read_later[use.storage] || graph.storages[use.storage].home != Home::workspace);
  };
  std::int64_t draws = 0;
  std::ranges::reverse(graph.steps);
  const std::int64_t gone = keep_steps(graph, [&](Step& step) {
    const bool is_needed = std::ranges::any_of(step.uses, matters);
    if (!is_needed && step.op != nullptr && step.op->generator_arg >= 0) {
      const OpdockValue generator = step.args.values()[step.op->generator_arg];
      if (generator.kind == OPDOCK_VALUE_RANDOM_STATE) return false;
      step = {.kind = StepKind::draw, .device = kCpu, .args = HeldArgs({&generator, 1})};
      ++draws;
    }
    if (!is_needed && !step.has_effects()) return false;
    for (const Use& use : step.uses) is_read_later[use.storage] = is_read_later[use.storage] || use.reads;
    return true;
  });
  std::ranges::reverse(graph.steps);
  return gone + draws;
}

std::int64_t fold_constants(Graph& graph) {
  const std::vector<std::int64_t> writers = count_uses(graph, &Use::writes);
  std::vector<std::int64_t> readers = count_uses(graph, &Use::reads);
  for (const Use& use : graph.result_uses) ++readers[use.storage];
  return keep_steps(graph, [&](const Step& step) {
    if (!is_foldable(graph, step, writers)) return true;
    std::vector<Tensor> tensors;
    for (const Use& use : step.uses) {
      Storage& storage = graph.storages[use.storage];
      if (use.writes) {
        storage.home = Home::constant;
        storage.memory = allocate_tensor({storage.bytes}, DType::uint8, storage.device);
      }
      tensors.push_back(real_view(storage, use));
    }
    run_step(step, tensors);
    for (const Use& use : step.uses) {
      if (use.reads && --readers[use.storage] == 0) graph.storages[use.storage].memory = {};
    }
    return false;
  });
}

void drop_unused_constants(Graph& graph) {
  std::vector<bool> is_used(graph.storages.size());
  for (const Step& step : graph.steps) {
    for (const Use& use : step.uses) is_used[use.storage] = true;
  }
  for (const Use& use : graph.result_uses) is_used[use.storage] = true;
  for (std::size_t id = 0; id < is_used.size(); ++id) {
    if (!is_used[id]) graph.storages[id].memory = {};
  }
}

}  // namespace opdock::core
