// A link between ranks whose every wait has a time limit, on the host and on the device.
#pragma once

#include <opdock/types.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "library/collectives.hpp"

namespace opdock::gpu {

/// A thread of its own watches the queued work. At an error or at the limit the link is aborted, the next wait for each
/// stream with unfinished work throws DeviceError, and so does every later call.
class Communicator {
 public:
  using Clock = std::chrono::steady_clock;

  /// Waits for the other ranks. Here and in `run`, the device is the current one.
  Communicator(int device_index, const ccl::LinkId& id, int rank, int size, std::chrono::milliseconds limit);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  /// `call` queues work on `stream`, which then has `limit` to finish.
  void run(const OpdockStream& stream, std::chrono::milliseconds limit, const std::function<void(ccl::Link*)>& call);
  void require_intact();
  /// Whether its last work ended so long ago that other ranks have no more need of this one's end.
  bool has_rested();

 private:
  struct Queued {
    const OpdockStream* stream;
    void* end;  ///< an event
    Clock::time_point deadline;
  };

  // These need the lock.
  void await_readiness(Clock::time_point deadline);
  void inspect();
  void give_up(const char* reason);

  void watch();

  const int device_index_;
  std::mutex mutex_;
  std::condition_variable changed_;
  ccl::Link* link_;  ///< null once aborted
  std::string failure_;
  std::deque<Queued> queued_;
  Clock::time_point last_busy_ = Clock::now();
  bool closing_ = false;
  std::thread watcher_;
};

}  // namespace opdock::gpu
