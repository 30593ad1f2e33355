#include "device/graph_recorder.hpp"

namespace opdock::core {

void GraphDestroyer::operator()(void* graph) const {
  owner->streams.synchronize_quietly(launched_on);
  owner->def.graphs->destroy(&owner->streams.default_stream(), graph);
}

GraphRecorder::GraphRecorder(Accelerator& accelerator, GraphScratch& scratch)
    : accelerator_(accelerator), scratch_(scratch), no_other_work_(accelerator.memory) {
  forbid();
  const Stream& target = no_other_work_.stream();
  static_cast<OpdockStream&>(stream_) = static_cast<const OpdockStream&>(target);
  stream_.slot = target.slot;
  stream_.records = true;
  check(accelerator.def.graphs->begin(&target, &stream_.handle));
  stream_.open = true;
  this_threads = this;
  ++recorders;
}

GraphRecorder::~GraphRecorder() {
  if (stream_.open) end(nullptr);
}

OpdockStatus GraphRecorder::end(void** graph) noexcept {
  stream_.open = false;
  this_threads = nullptr;
  --recorders;
  return accelerator_.def.graphs->end(&stream_, graph);
}

DeviceGraph GraphRecorder::finish() {
  if (spoilt_) refuse();
  void* graph = nullptr;
  check(end(&graph));
  return {graph, {.owner = &accelerator_, .launched_on = stream_.bit()}};
}

void GraphRecorder::refuse() {
  spoilt_ = true;
  throw_error(OPDOCK_DEVICE_ERROR, "a graph cannot wait, or use the host, another stream or another device");
}

DeviceBuffer* GraphRecorder::take_scratch(const DeviceMemory& memory, std::size_t bytes) {
  scratch_.reserve(scratch_.size() + ++buffers_taken_);  // so that `keep` finds room
  GraphScratch::value_type* best = nullptr;
  for (auto& buffer : scratch_) {
    const bool fits = buffer->owner == &memory && buffer->bytes >= bytes && !buffer->lent;
    if (fits && (best == nullptr || buffer->bytes < (*best)->bytes)) best = &buffer;
  }
  if (best == nullptr) return nullptr;
  DeviceBuffer* const taken = best->release();
  best->swap(scratch_.back());
  scratch_.pop_back();
  return taken;
}

void GraphRecorder::keep(DeviceBuffer* buffer) noexcept {
  // With no room to note it, it is lost: earlier graphs may use it too.
  guard([&] { scratch_.emplace_back(buffer); });
}

}  // namespace opdock::core
