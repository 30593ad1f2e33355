#include "device/event.hpp"

#include "hooks/trace.hpp"

using namespace opdock;
using namespace opdock::core;

OpdockEvent::OpdockEvent(const Stream& stream, bool timed)
    : owner_(accelerator_of(stream.device)), recorded_on_(stream.bit()), timed_(timed) {
  if (is_native()) {
    const DeviceMemory::Access access(owner_.memory, stream);
    check((timed ? owner_.def.record_timed_event : owner_.def.record_event)(&stream, &native_));
  } else {
    stream.require_open();
    owner_.streams.synchronize_quietly(recorded_on_);
    finished_ = std::chrono::steady_clock::now();
  }
}

OpdockEvent::~OpdockEvent() {
  if (is_native()) owner_.def.destroy_event(default_stream(), native_);
}

void OpdockEvent::hold_back(const Stream& stream) const {
  if (&accelerator_of(stream.device) != &owner_) {
    synchronize();
    return;
  }
  const DeviceMemory::Access access(owner_.memory, stream);
  owner_.streams.note_wait(stream, recorded_on_);
  if (is_native()) check(owner_.def.wait_event(&stream, native_));
}

bool OpdockEvent::is_done() const { return !is_native() || owner_.def.is_event_done(default_stream(), native_) != 0; }

void OpdockEvent::synchronize() const {
  OptionalSpan span;
  if (is_tracing()) begin_wait(span, default_stream()->device);
  if (is_native()) check(owner_.def.synchronize_event(default_stream(), native_));
  owner_.streams.release_finished();
}

double OpdockEvent::seconds_until(const OpdockEvent& end) const {
  if (!timed_ || !end.timed_) fail<ValueError>("both events must have been recorded with timing");
  if (&end.owner_ != &owner_) {
    fail<ValueError>("the events are of ", Device(default_stream()->device), " and ",
                     Device(end.default_stream()->device), ", and must be of one device");
  }
  if (!is_native()) return std::chrono::duration<double>(end.finished_ - finished_).count();
  synchronize();
  end.synchronize();
  double seconds = 0;
  check(owner_.def.elapsed_seconds(default_stream(), native_, end.native_, &seconds));
  return seconds;
}
