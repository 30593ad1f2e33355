// The streams of one device, and the waits between them and the host.
#pragma once

#include <opdock/plugin.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <opdock/tensor.hpp>
#include <shared_mutex>

namespace opdock::core {

/// A bit per stream of one device.
using StreamSet = std::uint64_t;
inline constexpr StreamSet kAllStreams = ~StreamSet{0};

/// A place for a stream. It is never freed, so a stale pointer or bit costs a needless wait at worst.
struct Stream : OpdockStream {
  StreamSet bit() const { return StreamSet{1} << slot; }

  int slot = 0;
  std::atomic<bool> open = false;
  bool belongs_to_host = false;
};

/// Any thread may call any function.
class Streams {
 public:
  Streams(const OpdockDeviceDef& def, Device device);

  Stream& default_stream() { return streams_[0]; }
  /// The default stream if that slot's has been destroyed.
  Stream& in_slot(int slot) { return streams_[slot].open ? streams_[slot] : default_stream(); }
  Stream& current();
  static void set_current(const Stream& stream);

  /// See OpdockApi::create_stream.
  Stream& create(void* handle);
  void destroy(const Stream& stream);

  /// Blocks until `streams` are idle, and throws the first error of their work, or one that was put off.
  void synchronize(StreamSet streams);
  /// For destructors: keeps that error for the next synchronisation.
  void synchronize_quietly(StreamSet streams) noexcept;
  /// Holds back the later work of `stream` until the work so far of `others` is done.
  void wait(const Stream& stream, StreamSet others);
  /// Keeps the CPU tensor `host` alive until the work so far of `stream` is done.
  void hold(const Stream& stream, Tensor host);

 private:
  struct Held {
    const Stream* stream;
    void* event;
    Tensor host;
  };

  template <class Visit>
  void for_each_open(StreamSet streams, Visit visit);
  void release_finished();

  const OpdockDeviceDef& def_;
  std::array<Stream, OPDOCK_MAX_STREAMS> streams_;
  /// Shared by whoever uses another thread's stream, and taken whole to create or destroy one.
  std::shared_mutex lifetime_mutex_;
  std::mutex mutex_;  ///< guards the rest
  std::deque<Held> held_;
  std::int64_t held_bytes_ = 0;
  std::exception_ptr put_off_;
};

}  // namespace opdock::core
