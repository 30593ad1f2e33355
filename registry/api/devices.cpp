// Devices, their streams and events.
#include <vector>

#include "api/entries.hpp"
#include "device/event.hpp"
#include "device/types.hpp"
#include "dispatch/copies.hpp"
#include "dispatch/fallback_log.hpp"
#include "support/grown_struct.hpp"
#include "table/registry.hpp"

namespace opdock::core::api {
namespace {

const Stream& checked(const OpdockStream* stream) { return *static_cast<const Stream*>(required(stream, "stream")); }
Streams& streams_of(const OpdockStream* stream) { return accelerator_of(checked(stream).device).streams; }

}  // namespace

OpdockStatus find_device(const char* name, OpdockDevice* out) {
  return guard([&] { *out = core::find_device(required(name, "name")); });
}

OpdockStatus list_devices(OpdockDeviceFn visit, void* context) {
  return guard([&] {
    const std::vector<Device> devices = Registry::Access()->devices();
    for (const Device device : devices) visit(context, device);
  });
}

OpdockStatus synchronize(OpdockDevice device) {
  return guard([&] {
    check_device(device);
    if (is_accelerator(device)) accelerator_of(device).streams.synchronize(kAllStreams);
  });
}

OpdockStatus memory_info(OpdockDevice device, OpdockMemoryInfo* info) {
  return guard([&] {
    const OpdockMemoryInfo known = accelerator_of(device).memory.info();
    write_grown(required(info, "info"), known);
  });
}

OpdockStatus set_fallback(std::int32_t allowed) {
  return guard([&] { set_allowed_fallbacks(allowed); });
}

OpdockStatus list_fallbacks(std::int32_t reset, OpdockFallbackFn visit, void* context) {
  return guard([&] { core::list_fallbacks(reset != 0, visit, context); });
}

OpdockStatus create_stream(OpdockDevice device, void* handle, const OpdockStream** out) {
  return guard([&] { *out = &accelerator_of(device).streams.create(handle); });
}

OpdockStatus destroy_stream(const OpdockStream* stream) {
  return guard([&] { accelerator_of(checked(stream).device).destroy_stream(checked(stream)); });
}

OpdockStatus current_stream(OpdockDevice device, const OpdockStream** out) {
  return guard([&] { *out = &accelerator_of(device).streams.current(); });
}

OpdockStatus default_stream(OpdockDevice device, const OpdockStream** out) {
  return guard([&] { *out = &accelerator_of(device).streams.default_stream(); });
}

OpdockStatus set_current_stream(const OpdockStream* stream) {
  return guard([&] { Streams::set_current(checked(stream)); });
}

OpdockStatus synchronize_stream(const OpdockStream* stream) {
  return guard([&] { streams_of(stream).synchronize(checked(stream).bit()); });
}

OpdockStatus copy_async(OpdockTensor* target, OpdockTensor* source) {
  return guard([&] {
    copy_without_waiting(Tensor::borrow(required(target, "target")), Tensor::borrow(required(source, "source")));
  });
}

OpdockStatus record_event(const OpdockStream* stream, std::int32_t timed, OpdockEvent** out) {
  return guard([&] { *out = new OpdockEvent(checked(stream), timed != 0); });
}

OpdockStatus wait_event(const OpdockStream* stream, const OpdockEvent* event) {
  return guard([&] { required(event, "event")->hold_back(checked(stream)); });
}

std::int32_t is_event_done(const OpdockEvent* event) { return event == nullptr || event->is_done() ? 1 : 0; }

OpdockStatus synchronize_event(const OpdockEvent* event) {
  return guard([&] { required(event, "event")->synchronize(); });
}

OpdockStatus elapsed_seconds(const OpdockEvent* start, const OpdockEvent* end, double* out) {
  return guard([&] { *out = required(start, "start")->seconds_until(*required(end, "end")); });
}

void destroy_event(OpdockEvent* event) { delete event; }

}  // namespace opdock::core::api
