// The device type of a GPU plugin, over its vendor's runtime.
#include "runtime/device.hpp"

#include <opdock/plugin.hpp>

#include "recording.hpp"

namespace opdock::gpu {
namespace {

/// The cache may keep this part of a device's memory.
constexpr std::size_t kCacheDivisor = 4;

/// `call` returns the vendor's status.
template <class Call>
OpdockStatus on_device(const OpdockStream* stream, const char* action, Call call) noexcept {
  return guard([&] {
    const DeviceScope scope(stream->device.index);
    check(call(), action);
  });
}

/// For functions that cannot fail. They may run while an error is on its way to the host, so they record none.
template <class Call>
void quietly_on_device(const OpdockStream* stream, Call call) noexcept {
  try {
    const DeviceScope scope(stream->device.index);
    check(call(), "a release");
  } catch (...) {  // NOLINT(bugprone-empty-catch): the device is lost or out of reach, and so is what it held
  }
}

OpdockStatus allocate(const OpdockStream* stream, std::size_t bytes, void** memory) {
  return on_device(stream, "an allocation", [&] {
    const Unrecorded unrecorded;
    return vendor::allocate(memory, bytes);
  });
}

void release(const OpdockStream* stream, void* memory, std::size_t /*bytes*/) {
  quietly_on_device(stream, [&] { return vendor::free(memory); });
}

OpdockStatus allocate_pinned(const OpdockStream* stream, std::size_t bytes, void** memory) {
  return on_device(stream, "pinning host memory", [&] { return vendor::allocate_pinned(memory, bytes); });
}

void release_pinned(const OpdockStream* stream, void* memory, std::size_t /*bytes*/) {
  quietly_on_device(stream, [&] { return vendor::free_pinned(memory); });
}

OpdockStatus copy(const OpdockStream* stream, void* to, const void* from, std::size_t bytes, std::int32_t direction) {
  return on_device(stream, "a copy", [&] { return vendor::copy(to, from, bytes, direction, stream->handle); });
}

OpdockStatus copy_from_peer(const OpdockStream* stream, void* to, const void* from, std::size_t bytes,
                            std::int32_t from_index) {
  return on_device(stream, "a copy between devices", [&] {
    return vendor::copy_from_peer(to, stream->device.index, from, from_index, bytes, stream->handle);
  });
}

OpdockStatus synchronize(const OpdockStream* stream) {
  return guard([&] {
    const DeviceScope scope(stream->device.index);
    const Unrecorded unrecorded;
    check(vendor::synchronize_stream(stream->handle), "the queued work");
    throw_pending_fault(*stream);
  });
}

OpdockStatus synchronize_device(const OpdockStream* stream) {
  return on_device(stream, "the queued work", vendor::synchronize_device);
}

OpdockStatus create_stream(const OpdockStream* stream, void** handle) {
  return on_device(stream, "creating a stream", [&] { return vendor::create_stream(handle); });
}

void destroy_stream(const OpdockStream* stream) {
  quietly_on_device(stream, [&] { return vendor::destroy_stream(stream->handle); });
}

template <bool Timed>
OpdockStatus record_event(const OpdockStream* stream, void** event) {
  return on_device(stream, "recording an event", [&] {
    if (const vendor::Status status = vendor::create_event(event, Timed)) return status;
    const vendor::Status status = vendor::record_event(*event, stream->handle);
    if (status != 0) vendor::destroy_event(*event);
    return status;
  });
}

OpdockStatus wait_event(const OpdockStream* stream, void* event) {
  return on_device(stream, "queueing a wait", [&] { return vendor::wait_event(stream->handle, event); });
}

/// A device that has failed does no more work, so that counts as done.
std::int32_t is_event_done(const OpdockStream* stream, void* event) {
  bool done = true;
  quietly_on_device(stream, [&] {
    bool answer = false;
    const vendor::Status status = vendor::query_event(event, &answer);
    done = answer || status != 0;
    return status;
  });
  return done ? 1 : 0;
}

void destroy_event(const OpdockStream* stream, void* event) {
  quietly_on_device(stream, [&] { return vendor::destroy_event(event); });
}

OpdockStatus synchronize_event(const OpdockStream* stream, void* event) {
  return on_device(stream, "the queued work", [&] { return vendor::synchronize_event(event); });
}

OpdockStatus elapsed_seconds(const OpdockStream* stream, void* start, void* end, double* seconds) {
  return on_device(stream, "timing two events", [&] {
    float milliseconds = 0;
    const vendor::Status status = vendor::elapsed_milliseconds(&milliseconds, start, end);
    *seconds = milliseconds / 1000.0;
    return status;
  });
}

OpdockDeviceDef device_def() {
  return {.struct_size = sizeof(OpdockDeviceDef),
          .count = device_count(),
          .name = vendor::identity().device_name,
          .context = services(),
          .allocate = allocate,
          .free = release,
          .copy = copy,
          .synchronize = synchronize,
          .create_stream = create_stream,
          .destroy_stream = destroy_stream,
          .record_event = record_event<false>,
          .wait_event = wait_event,
          .is_event_done = is_event_done,
          .destroy_event = destroy_event,
          .allocate_pinned = allocate_pinned,
          .free_pinned = release_pinned,
          .cache_limit = properties(0).memory_bytes / kCacheDivisor,
          .dlpack_type = vendor::identity().dlpack_type,
          .record_timed_event = record_event<true>,
          .synchronize_event = synchronize_event,
          .elapsed_seconds = elapsed_seconds,
          .synchronize_device = synchronize_device,
          .copy_from_peer = copy_from_peer,
          .graphs = graph_def()};
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) { registrar.add_device(opdock::gpu::device_def()); }
