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
  void require_open() const {
    if (!open) fail<ValueError>("the stream has been destroyed");
  }

  int slot = 0;
  std::atomic<bool> open = false;
  std::atomic<std::uint64_t> generation = 0;  ///< how many streams have been destroyed in this place
  bool belongs_to_host = false;
  bool records = false;  ///< it is a GraphRecorder's, and stands in for the stream of its slot
};

/// Any thread may call any function.
class Streams {
 public:
  Streams(const OpdockDeviceDef& def, Device device);

  Stream& default_stream() { return streams_[0]; }
  /// The default stream if that slot's has been destroyed.
  Stream& in_slot(int slot) { return streams_[slot].open ? streams_[slot] : default_stream(); }
  Stream& current();
  bool has_had_others() const { return has_had_others_.load(std::memory_order_relaxed); }
  static void set_current(const Stream& stream);
  /// Null for a stream that only another library knows. No stream may be destroyed meanwhile.
  const Stream* find(const void* handle);

  /// See OpdockApi::create_stream.
  Stream& create(void* handle);
  /// No work may be queued on the device meanwhile: see DeviceMemory::Access.
  void destroy(const Stream& stream);

  /// Blocks until `streams` and those that they have waited for are idle, and throws the first error of that work.
  void synchronize(StreamSet streams);
  /// For destructors and under locks: waits for `streams` alone, and keeps their errors for `synchronize`.
  void synchronize_quietly(StreamSet streams) noexcept;
  /// Holds back the later work of `stream` until the work so far of `others` is done.
  void wait(const Stream& stream, StreamSet others);
  /// Only makes the errors of `others` count for `stream`, as `wait` does.
  void note_wait(const Stream& stream, StreamSet others);
  /// As `wait`, with another library's stream on one side. The device has streams, and for the first events.
  void hold_back_foreign(void* handle, StreamSet others);
  void wait_for_foreign(const Stream& stream, void* handle);
  /// Keeps the CPU tensor `host` alive until the work so far of `stream` is done. If false, the caller must wait.
  bool hold(const Stream& stream, const Tensor& host);
  /// Lets go of those whose work is done. Not under a lock, since their deleters are the host's code.
  void release_finished();
  void restart_in_child() noexcept;

 private:
  struct Held {
    const Stream* stream;  ///< null once that has been destroyed, and the event with it
    void* event;
    Tensor host;
  };

  template <class Visit>
  void for_each_open(StreamSet streams, Visit visit);
  void finish(const Stream& stream) noexcept;
  void order(const OpdockStream& first, const OpdockStream& second) const;
  OpdockStream foreign(void* handle);
  StreamSet with_awaited(StreamSet streams);

  const OpdockDeviceDef& def_;
  std::array<Stream, OPDOCK_MAX_STREAMS> streams_;
  std::atomic<bool> has_had_others_ = false;  ///< than the default stream
  /// Shared by whoever uses another thread's stream, and taken whole to create or destroy one.
  std::shared_mutex lifetime_mutex_;
  std::mutex mutex_;  ///< guards the rest
  std::deque<Held> held_;
  std::int64_t held_bytes_ = 0;
  /// Per stream, since its last synchronisation: the streams that it has waited for, and its first error.
  std::array<StreamSet, OPDOCK_MAX_STREAMS> awaited_{};
  std::array<std::exception_ptr, OPDOCK_MAX_STREAMS> errors_;
  std::exception_ptr orphaned_error_;  ///< of a destroyed stream; any synchronisation throws it
};

}  // namespace opdock::core
