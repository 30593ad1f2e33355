#include "device/streams.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>
#include <vector>

#include "device/graph_recorder.hpp"
#include "hooks/trace.hpp"
#include "support/per_thread.hpp"

namespace opdock::core {
namespace {

/// The host waits for the device rather than queue more of its own memory than this.
constexpr std::int64_t kMaxHeldBytes = std::int64_t{64} << 20;
constexpr std::size_t kMaxHeldTensors = 1024;

struct Choice {
  const Stream* stream;
  std::uint64_t generation;
};

/// At most one per device.
struct ChosenStreams {
  std::vector<Choice> choices;
};

std::int64_t bytes_of(const Tensor& tensor) { return tensor.numel() * size_of(tensor.dtype()); }

}  // namespace

Streams::Streams(const OpdockDeviceDef& def, Device device) : def_(def) {
  for (int slot = 0; slot < OPDOCK_MAX_STREAMS; ++slot) {
    static_cast<OpdockStream&>(streams_[slot]) = {
        .struct_size = sizeof(OpdockStream), .device = device, .handle = nullptr, .context = def.context};
    streams_[slot].slot = slot;
  }
  default_stream().open = true;
}

Stream& Streams::current() {
  if (GraphRecorder* const recorder = GraphRecorder::of_this_thread()) [[unlikely]] {
    if (Stream* const recording = recorder->stream_among(*this)) return *recording;
  }
  const auto* chosen = has_had_others() ? per_thread<ChosenStreams>() : nullptr;
  if (chosen == nullptr) return default_stream();
  for (const auto& [stream, generation] : chosen->choices) {
    if (stream == &streams_[stream->slot] && stream->generation == generation) return in_slot(stream->slot);
  }
  return default_stream();
}

void Streams::set_current(const Stream& stream) {
  GraphRecorder::forbid();
  stream.require_open();
  auto* chosen = per_thread<ChosenStreams>();
  if (chosen == nullptr) throw std::bad_alloc();
  std::erase_if(chosen->choices, [&](const Choice& other) { return Device(other.stream->device) == stream.device; });
  chosen->choices.push_back({.stream = &stream, .generation = stream.generation});
}

const Stream* Streams::find(const void* handle) {
  const std::shared_lock lock(lifetime_mutex_);
  const auto* const found =
      std::ranges::find_if(streams_, [&](const Stream& stream) { return stream.open && stream.handle == handle; });
  return found != streams_.end() ? found : nullptr;
}

Stream& Streams::create(void* handle) {
  const Device device = default_stream().device;
  if (def_.create_stream == nullptr) fail<DeviceError>(device, " has only its default stream");
  const std::scoped_lock lock(lifetime_mutex_);
  auto* const stream = std::ranges::find_if(streams_, [](const Stream& place) { return !place.open; });
  if (stream == streams_.end()) fail<DeviceError>(device, " has ", OPDOCK_MAX_STREAMS, " streams, which is the limit");
  stream->belongs_to_host = handle != nullptr;
  if (handle == nullptr) check(def_.create_stream(&default_stream(), &handle));
  stream->handle = handle;
  has_had_others_ = true;
  stream->open = true;
  return *stream;
}

void Streams::destroy(const Stream& stream) {
  if (stream.slot == 0) fail<ValueError>("the default stream cannot be destroyed");
  const std::scoped_lock lifetime(lifetime_mutex_);
  if (!streams_[stream.slot].open.exchange(false)) fail<ValueError>("the stream has been destroyed");
  ++streams_[stream.slot].generation;
  finish(stream);

  const std::scoped_lock lock(mutex_);
  for (Held& held : held_) {
    if (held.stream == &stream) def_.destroy_event(std::exchange(held.stream, nullptr), held.event);
  }
  const std::exception_ptr error = std::exchange(errors_[stream.slot], nullptr);
  if (!orphaned_error_) orphaned_error_ = error;
  const StreamSet upstream = std::exchange(awaited_[stream.slot], 0);
  for (StreamSet& awaited : awaited_) {
    if ((awaited & stream.bit()) != 0) awaited = (awaited & ~stream.bit()) | upstream;
  }
  if (!stream.belongs_to_host) def_.destroy_stream(&stream);
}

template <class Visit>
void Streams::for_each_open(StreamSet streams, Visit visit) {
  const std::shared_lock lock(lifetime_mutex_);
  for (; streams != 0; streams &= streams - 1) {
    const Stream& stream = streams_[std::countr_zero(streams)];
    if (stream.open) visit(stream);
  }
}

void Streams::finish(const Stream& stream) noexcept {
  OptionalSpan span;
  if (is_tracing()) begin_wait(span, stream.device);
  try {
    check(def_.synchronize(&stream));
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!errors_[stream.slot]) errors_[stream.slot] = std::current_exception();
  }
}

void Streams::synchronize_quietly(StreamSet streams) noexcept {
  if (def_.synchronize != nullptr) for_each_open(streams, [&](const Stream& stream) { finish(stream); });
}

/// A stream's results may come from the failed work of one that it waited for, and only a wait for that one tells.
StreamSet Streams::with_awaited(StreamSet streams) {
  const std::scoped_lock lock(mutex_);
  for (StreamSet visited = 0; visited != streams;) {
    const int slot = std::countr_zero(streams & ~visited);
    visited |= streams_[slot].bit();
    streams |= std::exchange(awaited_[slot], 0);
  }
  return streams;
}

void Streams::synchronize(StreamSet streams) {
  GraphRecorder::forbid();
  if (def_.synchronize == nullptr) return;
  streams = with_awaited(streams);
  synchronize_quietly(streams);
  release_finished();
  const std::scoped_lock lock(mutex_);
  std::exception_ptr first = std::exchange(orphaned_error_, nullptr);
  for (; streams != 0; streams &= streams - 1) {
    const std::exception_ptr error = std::exchange(errors_[std::countr_zero(streams)], nullptr);
    if (!first) first = error;
  }
  if (first) std::rethrow_exception(first);
}

void Streams::order(const OpdockStream& first, const OpdockStream& second) const {
  void* event = nullptr;
  check(def_.record_event(&first, &event));
  const OpdockStatus status = def_.wait_event(&second, event);
  def_.destroy_event(&first, event);
  check(status);
}

void Streams::note_wait(const Stream& stream, StreamSet others) {
  const std::scoped_lock lock(mutex_);
  awaited_[stream.slot] |= others & ~stream.bit();
}

void Streams::wait(const Stream& stream, StreamSet others) {
  others &= ~stream.bit();
  if (others == 0) return;
  note_wait(stream, others);
  if (def_.record_event == nullptr) {
    synchronize_quietly(others);
  } else {
    for_each_open(others, [&](const Stream& other) { order(other, stream); });
  }
}

OpdockStream Streams::foreign(void* handle) {
  OpdockStream stream = static_cast<const OpdockStream&>(default_stream());
  stream.handle = handle;
  return stream;
}

void Streams::hold_back_foreign(void* handle, StreamSet others) {
  for_each_open(others, [&](const Stream& other) { order(other, foreign(handle)); });
}

void Streams::wait_for_foreign(const Stream& stream, void* handle) {
  const OpdockStream producer = foreign(handle);
  if (def_.record_event != nullptr) {
    order(producer, stream);
  } else {
    check(def_.synchronize(&producer));
  }
}

bool Streams::hold(const Stream& stream, const Tensor& host) {
  void* event = nullptr;
  if (def_.record_event == nullptr || def_.record_event(&stream, &event) != OPDOCK_OK) return false;
  bool queued = false;
  guard([&] {
    const std::scoped_lock lock(mutex_);
    if (held_bytes_ > kMaxHeldBytes || held_.size() == kMaxHeldTensors) return;
    held_.push_back({.stream = &stream, .event = event, .host = host});
    held_bytes_ += bytes_of(host);
    queued = true;
  });
  if (!queued) def_.destroy_event(&stream, event);
  return queued;
}

void Streams::release_finished() {
  for (;;) {
    Tensor finished;  // released after the lock, since its deleter is the host's code
    const std::scoped_lock lock(mutex_);
    // A stream finishes in order, so only its first event is worth asking about.
    StreamSet busy = 0;
    const auto done = std::ranges::find_if(held_, [&](const Held& held) {
      if (held.stream == nullptr) return true;
      if ((busy & held.stream->bit()) != 0) return false;
      busy |= held.stream->bit();
      return def_.is_event_done(held.stream, held.event) != 0;
    });
    if (done == held_.end()) return;
    if (done->stream != nullptr) def_.destroy_event(done->stream, done->event);
    held_bytes_ -= bytes_of(done->host);
    finished = std::move(done->host);
    held_.erase(done);
  }
}

}  // namespace opdock::core
