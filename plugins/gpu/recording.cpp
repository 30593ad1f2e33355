// Work is captured on a stream of its own, since neither the default stream nor another thread's can be.
#include "recording.hpp"

#include <cstddef>
#include <memory>
#include <opdock/error.hpp>
#include <utility>
#include <vector>

#include "runtime/device.hpp"
#include "runtime/vendor_graphs.hpp"

namespace opdock::gpu {
namespace {

constexpr std::size_t kFlagsInBlock = 512;

template <auto Destroy>
struct Destroyer {
  void operator()(void* handle) const {
    if (Destroy(handle) != 0) vendor::take_error();
  }
};
/// Its device must be the current one when it goes.
template <auto Destroy>
using Owned = std::unique_ptr<void, Destroyer<Destroy>>;

/// `make(void**)` returns the vendor's status.
template <auto Destroy, class Make>
Owned<Destroy> make_owned(const char* action, Make make) {
  void* handle = nullptr;
  check(make(&handle), action);
  return Owned<Destroy>(handle);
}

struct Graph {
  std::vector<Owned<vendor::free>> flag_blocks;
  Owned<vendor::destroy_graph> nodes;
  Owned<vendor::destroy_executable> executable;
};

struct Recording {
  const OpdockStream* target;
  Owned<vendor::destroy_stream> stream;
  std::unique_ptr<Graph> graph = std::make_unique<Graph>();
  std::size_t flags = 0;
};

constinit thread_local Recording* this_threads = nullptr;

Recording* recording_of(const OpdockStream& stream) {
  return this_threads != nullptr && this_threads->stream.get() == stream.handle ? this_threads : nullptr;
}

OpdockStatus begin(const OpdockStream* stream, void** handle) {
  return guard([&] {
    const DeviceScope scope(stream->device.index);
    auto recording = std::make_unique<Recording>(
        stream, make_owned<vendor::destroy_stream>("creating a stream", vendor::create_stream));
    check(vendor::begin_capture(recording->stream.get()), "starting a graph");
    *handle = recording->stream.get();
    this_threads = recording.release();
  });
}

OpdockStatus end(const OpdockStream* stream, void** graph) {
  return guard([&] {
    Recording* const ended = std::exchange(this_threads, nullptr);
    const DeviceScope scope(stream->device.index);
    const std::unique_ptr<Recording> recording(ended);
    Graph& made = *recording->graph;
    made.nodes = make_owned<vendor::destroy_graph>(
        "recording a graph", [&](void** nodes) { return vendor::end_capture(stream->handle, nodes); });
    if (graph == nullptr) return;
    made.executable = make_owned<vendor::destroy_executable>(
        "preparing a graph", [&](void** executable) { return vendor::instantiate(executable, made.nodes.get()); });
    *graph = recording->graph.release();
  });
}

OpdockStatus launch(const OpdockStream* stream, void* graph) {
  return guard([&] {
    const DeviceScope scope(stream->device.index);
    check(vendor::launch_executable(static_cast<Graph*>(graph)->executable.get(), stream->handle), "launching a graph");
  });
}

void destroy(const OpdockStream* stream, void* graph) {
  try {
    const DeviceScope scope(stream->device.index);
    delete static_cast<Graph*>(graph);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the device is out of reach, and so is what it held
  }
}

constexpr OpdockDeviceGraphDef kGraphs{
    .struct_size = sizeof(OpdockDeviceGraphDef), .begin = begin, .end = end, .launch = launch, .destroy = destroy};

}  // namespace

const OpdockDeviceGraphDef* graph_def() { return vendor::has_graphs() ? &kGraphs : nullptr; }

const OpdockStream* running_stream(const OpdockStream* stream) {
  const Recording* const recording = recording_of(*stream);
  return recording != nullptr ? recording->target : stream;
}

std::uint64_t* recorded_flag(const OpdockStream& stream) {
  Recording* const recording = recording_of(stream);
  if (recording == nullptr) return nullptr;
  std::vector<Owned<vendor::free>>& blocks = recording->graph->flag_blocks;
  if (recording->flags % kFlagsInBlock == 0) {
    constexpr std::size_t kBytes = kFlagsInBlock * sizeof(std::uint64_t);
    const Unrecorded allocation;
    blocks.push_back(
        make_owned<vendor::free>("an allocation", [](void** memory) { return vendor::allocate(memory, kBytes); }));
    check(vendor::clear(blocks.back().get(), kBytes, stream.handle), "clearing memory");
  }
  return static_cast<std::uint64_t*>(blocks.back().get()) + recording->flags++ % kFlagsInBlock;
}

Unrecorded::Unrecorded() {
  if (this_threads != nullptr) previous_mode_ = vendor::relax_capture();
}

Unrecorded::~Unrecorded() {
  if (previous_mode_) vendor::restore_capture(*previous_mode_);
}

}  // namespace opdock::gpu
