// The events that hosts hold.
#pragma once

#include <chrono>

#include "device/types.hpp"

/// On a device with no events for hosts, making one waits for the stream and reads the host's clock.
struct OpdockEvent {
 public:
  OpdockEvent(const opdock::core::Stream& stream, bool timed);
  OpdockEvent(const OpdockEvent&) = delete;
  OpdockEvent& operator=(const OpdockEvent&) = delete;
  ~OpdockEvent();

  void hold_back(const opdock::core::Stream& stream) const;
  bool is_done() const;
  void synchronize() const;
  double seconds_until(const OpdockEvent& end) const;

 private:
  bool is_native() const { return owner_.def.synchronize_event != nullptr; }
  const OpdockStream* default_stream() const { return &owner_.streams.default_stream(); }

  opdock::core::Accelerator& owner_;
  opdock::core::StreamSet recorded_on_;
  bool timed_;
  void* native_ = nullptr;
  std::chrono::steady_clock::time_point finished_;
};
