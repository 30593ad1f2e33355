#include "device/streams.hpp"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>
#include <vector>

#include "support/per_thread.hpp"

namespace opdock::core {
namespace {

/// The host waits for the device rather than queue more of its own memory than this.
constexpr std::int64_t kMaxHeldBytes = std::int64_t{64} << 20;
constexpr std::size_t kMaxHeldTensors = 1024;

/// At most one per device.
struct ChosenStreams {
  std::vector<const Stream*> streams;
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
  const auto* chosen = def_.create_stream != nullptr ? per_thread<ChosenStreams>() : nullptr;
  if (chosen == nullptr) return default_stream();
  for (const Stream* stream : chosen->streams) {
    if (Device(stream->device) == default_stream().device) return in_slot(stream->slot);
  }
  return default_stream();
}

void Streams::set_current(const Stream& stream) {
  if (!stream.open) fail<ValueError>("the stream has been destroyed");
  auto* chosen = per_thread<ChosenStreams>();
  if (chosen == nullptr) throw std::bad_alloc();
  std::erase_if(chosen->streams, [&](const Stream* other) { return Device(other->device) == stream.device; });
  chosen->streams.push_back(&stream);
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
  stream->open = true;
  return *stream;
}

void Streams::destroy(const Stream& stream) {
  if (stream.slot == 0) fail<ValueError>("the default stream cannot be destroyed");
  synchronize_quietly(stream.bit());
  const std::scoped_lock lock(lifetime_mutex_);
  if (!streams_[stream.slot].open.exchange(false)) fail<ValueError>("the stream has been destroyed");
  // Another thread may have queued a wait on it meanwhile.
  def_.synchronize(&stream);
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

void Streams::synchronize_quietly(StreamSet streams) noexcept {
  if (def_.synchronize == nullptr) return;
  for_each_open(streams, [&](const Stream& stream) {
    try {
      check(def_.synchronize(&stream));
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!put_off_) put_off_ = std::current_exception();
    }
  });
  release_finished();
}

void Streams::synchronize(StreamSet streams) {
  if (def_.synchronize == nullptr) return;
  synchronize_quietly(streams);
  const std::scoped_lock lock(mutex_);
  if (put_off_) std::rethrow_exception(std::exchange(put_off_, nullptr));
}

void Streams::wait(const Stream& stream, StreamSet others) {
  others &= ~stream.bit();
  if (others == 0) return;
  if (def_.record_event == nullptr) {
    synchronize_quietly(others);
    return;
  }
  for_each_open(others, [&](const Stream& other) {
    void* event = nullptr;
    check(def_.record_event(&other, &event));
    const OpdockStatus status = def_.wait_event(&stream, event);
    def_.destroy_event(&other, event);
    check(status);
  });
}

void Streams::hold(const Stream& stream, Tensor host) {
  if (def_.synchronize == nullptr) return;
  release_finished();
  void* event = nullptr;
  const bool marked = def_.record_event != nullptr && def_.record_event(&stream, &event) == OPDOCK_OK;
  bool queued = false;
  guard([&] {
    const std::scoped_lock lock(mutex_);
    if (!marked || held_bytes_ > kMaxHeldBytes || held_.size() == kMaxHeldTensors) return;
    held_.push_back({.stream = &stream, .event = event, .host = host});
    held_bytes_ += bytes_of(host);
    queued = true;
  });
  if (queued) return;
  if (marked) def_.destroy_event(&stream, event);
  synchronize(stream.bit());
}

void Streams::release_finished() {
  for (;;) {
    Tensor finished;  // released after the lock, since its deleter is the host's code
    const std::scoped_lock lock(mutex_);
    // A stream finishes in order, so only its first event is worth asking about.
    StreamSet busy = 0;
    const auto done = std::ranges::find_if(held_, [&](const Held& held) {
      if ((busy & held.stream->bit()) != 0) return false;
      busy |= held.stream->bit();
      return def_.is_event_done(held.stream, held.event) != 0;
    });
    if (done == held_.end()) return;
    def_.destroy_event(done->stream, done->event);
    held_bytes_ -= bytes_of(done->host);
    finished = std::move(done->host);
    held_.erase(done);
  }
}

}  // namespace opdock::core
