// Stream capture and graphs, with CUDA's rules for a capture in the thread-local mode.
#include "simulator/capture.hpp"

#include <cstddef>
#include <cstring>
#include <opdock/error.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/vendor_graphs.hpp"
#include "simulator/memory.hpp"
#include "simulator/scheduler.hpp"

constinit OpdockSimCounts opdock_sim_counts{};

namespace opdock::gpu::sim {
namespace {

using Graph = std::vector<Work>;

struct Capture {
  void* stream;
  Graph graph{};
  bool spoilt = false;
};

thread_local std::optional<Capture> capture;
constinit thread_local bool relaxed = false;

}  // namespace

bool is_captured(void* stream) { return capture && capture->stream == stream; }

int forbid_in_capture(const char* call) {
  if (!capture) return 0;
  capture->spoilt = true;
  return misuse(to_text(call, " is not permitted while a stream is captured"));
}

int forbid_in_strict_capture(const char* call) { return relaxed ? 0 : forbid_in_capture(call); }

int enqueue(void* stream, Work work) {
  if (!capture) {
    ++opdock_sim_counts.direct_launches;
    return work();
  }
  if (stream != capture->stream) return forbid_in_capture("work on another stream");
  if (capture->spoilt) return misuse("the capture has met an error");
  capture->graph.push_back(std::move(work));
  return 0;
}

int enqueue_grid(const Program& program, const void* members, std::size_t bytes, int threads, const Grid& grid) {
  const auto* const first = static_cast<const std::byte*>(members);
  return enqueue(grid.stream, [&program, threads, grid, copy = std::vector(first, first + bytes)] {
    return run_grid(program, copy.data(), threads, grid);
  });
}

}  // namespace opdock::gpu::sim

namespace opdock::gpu::vendor {

bool has_graphs() { return true; }

Status begin_capture(void* stream) {
  if (stream == nullptr) return sim::misuse("the default stream cannot be captured");
  if (const Status status = sim::forbid_in_capture("another capture")) return status;
  sim::capture.emplace(stream);
  return 0;
}

Status end_capture(void* stream, void** graph) {
  if (!sim::capture || sim::capture->stream != stream) return sim::misuse("this thread is not capturing that stream");
  sim::Capture ended = std::move(*sim::capture);
  sim::capture.reset();
  if (ended.spoilt) return sim::misuse("the capture has met an error");
  *graph = new sim::Graph(std::move(ended.graph));
  return 0;
}

int relax_capture() { return std::exchange(sim::relaxed, true) ? 1 : 0; }
void restore_capture(int mode) { sim::relaxed = mode != 0; }

Status destroy_graph(void* graph) {
  delete static_cast<sim::Graph*>(graph);
  return 0;
}

Status instantiate(void** executable, void* graph) {
  if (sim::setting("OPDOCK_SIM_REFUSES_GRAPHS") != 0) return sim::kOutOfMemory;
  *executable = new sim::Graph(*static_cast<const sim::Graph*>(graph));
  ++opdock_sim_counts.graphs_made;
  ++opdock_sim_counts.graphs_alive;
  return 0;
}

Status launch_executable(void* executable, void* /*stream*/) {
  if (const Status status = sim::forbid_in_capture("launching a graph")) return status;
  ++opdock_sim_counts.graph_launches;
  for (const sim::Work& work : *static_cast<const sim::Graph*>(executable)) {
    if (const Status status = work()) return status;
  }
  return 0;
}

Status destroy_executable(void* executable) {
  --opdock_sim_counts.graphs_alive;
  return destroy_graph(executable);
}

Status clear(void* memory, std::size_t bytes, void* stream) {
  return sim::enqueue(stream, [=] {
    std::memset(memory, 0, bytes);
    return 0;
  });
}

}  // namespace opdock::gpu::vendor
