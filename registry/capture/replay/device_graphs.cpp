#include "capture/replay/device_graphs.hpp"

#include <algorithm>
#include <unordered_map>

#include "capture/replay/replay.hpp"
#include "support/environment.hpp"
#include "support/messages.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

constexpr std::size_t kFewestSteps = 2;
/// A recording holds up other threads, and the device idles until it is launched.
constexpr std::size_t kMostSteps = 1024;

}  // namespace

std::unique_ptr<DeviceGraphs> DeviceGraphs::of(const Graph& graph, const Workspace& workspace) {
  if (is_switched_on("OPDOCK_NO_GRAPHS")) return nullptr;
  auto graphs = std::make_unique<DeviceGraphs>(graph, workspace);
  return graphs->runs_.empty() ? nullptr : std::move(graphs);
}

DeviceGraphs::DeviceGraphs(const Graph& graph, const Workspace& workspace)
    : graph_(graph), workspace_(workspace), refused_(graph.steps.size()), moved_(graph.storages.size()) {
  for (StorageId id = 0; id < std::ssize(graph.storages); ++id) {
    if (graph.storages[id].moves_between_replays()) steady_.emplace_back(id, 0);
  }
  runs_ = find_runs(0, graph.steps.size());
}

bool DeviceGraphs::is_recordable(std::size_t step) const {
  const Step& each = graph_.steps[step];
  const bool only_queues = each.kind == StepKind::kernel || each.kind == StepKind::copy || each.kind == StepKind::fused;
  if (!only_queues || refused_[step] || each.has_effects()) return false;
  if (!is_accelerator(each.device) || accelerator_of(each.device).def.graphs == nullptr) return false;
  // A kernel reads a CPU tensor as it is launched, so its value would be baked in.
  return std::ranges::all_of(each.uses, [&](const Use& use) {
    const Storage& storage = graph_.storages[use.storage];
    return storage.device == each.device ? !moved_[use.storage]
                                         : storage.device.is_cpu() && storage.home == Home::constant;
  });
}

DeviceGraphs::Runs DeviceGraphs::find_runs(std::size_t begin, std::size_t end) const {
  Runs runs;
  while (begin < end) {
    const Device device = graph_.steps[begin].device;
    std::size_t past = begin;
    while (past < std::min(end, begin + kMostSteps) && graph_.steps[past].device == device && is_recordable(past))
      ++past;
    if (past - begin >= kFewestSteps) list_touches(runs.emplace_back(begin, past, &accelerator_of(device)));
    begin = std::max(past, begin + 1);
  }
  return runs;
}

void DeviceGraphs::list_touches(Run& run) const {
  std::unordered_map<const void*, std::size_t> places;
  for (std::size_t step = run.begin; step < run.end; ++step) {
    for (const Use& use : graph_.steps[step].uses) {
      const Tensor& holder = workspace_.holders[use.storage];
      const void* key = &holder;
      if (!graph_.storages[use.storage].moves_between_replays()) key = device_buffer_of(holder);
      if (key == nullptr) continue;
      const auto [place, is_new] = places.try_emplace(key, run.touches.size());
      if (is_new) run.touches.push_back({.storage = use.storage, .writes = false});
      run.touches[place->second].writes |= use.writes;
    }
  }
}

/// Puts in its place the runs that are left of it, and returns the first of those, or the next.
DeviceGraphs::Runs::iterator DeviceGraphs::split(Runs::iterator run) {
  Runs parts = find_runs(run->begin, run->end);
  for (Run& part : parts) {
    for (const OnStream& used : run->streams) part.streams.push_back({used.stream, used.generation});
  }
  runs_.splice(std::next(run), parts);
  return runs_.erase(run);
}

void DeviceGraphs::leave_out_what_moved() {
  bool any = false;
  for (auto& [storage, address] : steady_) {
    const std::intptr_t now = workspace_.bases[storage + 1];
    if (const std::intptr_t before = std::exchange(address, now); before != 0 && before != now) {
      any = moved_[storage] = true;
    }
  }
  if (!any) return;
  const auto has_moved = [&](StorageId storage) -> bool { return moved_[storage]; };
  std::erase_if(steady_, [&](const auto& each) { return has_moved(each.first); });
  for (auto run = runs_.begin(); run != runs_.end();) {
    run = std::ranges::any_of(run->touches, has_moved, &Touch::storage) ? split(run) : std::next(run);
  }
}

/// Null if it fails. The step to blame, or else every step, is then refused. Nothing has run either way.
DeviceGraph DeviceGraphs::record(const Run& run, const RunStep& run_step) {
  std::size_t step = run.end;
  try {
    GraphRecorder recorder(*run.accelerator, scratch_);
    for (step = run.begin; step < run.end; ++step) run_step(step);
    return recorder.finish();
  } catch (const Error& error) {
    if (step < run.end) {
      refused_[step] = true;
    } else {
      for (step = run.begin; step < run.end; ++step) refused_[step] = true;
      warn(to_text(run.end - run.begin,
                   " steps of a plan are launched one by one, since their graph failed: ", error.what()));
    }
    return {nullptr, {}};
  }
}

void DeviceGraphs::launch(const Run& run, void* graph) const {
  const DeviceMemory::Access access(run.accelerator->memory);
  for (const auto [storage, writes] : run.touches) {
    DeviceBuffer* const buffer = device_buffer_of(workspace_.holders[storage]);
    writes ? access.write(buffer) : access.read(buffer);
  }
  for (const auto& buffer : scratch_) {
    if (buffer->owner == &run.accelerator->memory) access.write(buffer.get());
  }
  check(run.accelerator->def.graphs->launch(&access.stream(), graph));
}

void DeviceGraphs::replay(const RunStep& run_step) {
  leave_out_what_moved();
  std::size_t next = 0;
  for (auto run = runs_.begin(); run != runs_.end();) {
    while (next < run->begin) run_step(next++);
    const Stream& stream = run->accelerator->streams.current();
    const auto used = std::ranges::find(run->streams, &stream, &OnStream::stream);
    if (used == run->streams.end()) {
      run->streams.push_back({&stream, stream.generation});
    } else if (used->generation != stream.generation) {
      *used = {&stream, stream.generation};
    } else {
      if (used->graph == nullptr) used->graph = record(*run, run_step);
      if (used->graph == nullptr) {
        run = split(run);
        continue;
      }
      launch(*run, used->graph.get());
      next = run->end;
    }
    ++run;
  }
  while (next < graph_.steps.size()) run_step(next++);
}

}  // namespace opdock::core
