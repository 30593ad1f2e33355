// Keeping `fork` out of the stretches that hold a lock, since the child would lack the thread that releases it.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <mutex>

namespace opdock {

/// `fork` waits until no other thread is inside. Each library that includes this has a gate of its own.
class [[gnu::visibility("hidden")]] ForkGate {
 public:
  /// Until this is called, forks ignore the gate. The system runs the latest fork handlers first, so call it (again)
  /// after the start of any library that has such handlers and is used inside, as OpenMP's runtime has.
  static bool guard_forks() noexcept { return pthread_atfork(shut, reopen, reopen_in_child) == 0; }

  /// For a short stretch, which a thread that is inside may be waiting for. It goes ahead of a waiting fork.
  static void enter_briefly() noexcept { enter_unless(kShut); }
  static void leave_briefly() noexcept {
    if (--depth > 0) return;
    std::uint32_t seen = state.load(std::memory_order_relaxed);
    while (!state.compare_exchange_weak(seen, seen == kWanted + 1 ? kWanted | kShut : seen - 1)) {
    }
    if (seen == kWanted + 1) state.notify_all();
  }

  /// For a long stretch. It lets a waiting fork go first, and again at its end, so that such a fork does not catch this
  /// thread in a library whose handlers came too late for it.
  struct Scope {
    Scope() noexcept { enter_unless(kWanted); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      leave_briefly();
      if (depth == 0) wait_while(kWanted);
    }
  };

 private:
  static constexpr std::uint32_t kWanted = 1U << 30;
  static constexpr std::uint32_t kShut = 1U << 31;

  static std::uint32_t wait_while(std::uint32_t flag) noexcept {
    std::uint32_t seen = state;
    for (; (seen & flag) != 0; seen = state) state.wait(seen);
    return seen;
  }

  static void enter_unless(std::uint32_t flag) noexcept {
    if (depth++ > 0) return;
    for (std::uint32_t seen = wait_while(flag); !state.compare_exchange_weak(seen, seen + 1);) seen = wait_while(flag);
  }

  // A thread that forks from inside cannot wait for others, which may be waiting for its locks.
  static void shut() noexcept {
    if (depth++ > 0) return;
    std::uint32_t seen = wait_while(kWanted);
    while (!state.compare_exchange_weak(seen, seen == 0 ? kWanted | kShut : seen | kWanted)) seen = wait_while(kWanted);
    for (seen = state; (seen & kShut) == 0; seen = state) state.wait(seen);
  }

  static void reopen() noexcept {
    if (--depth > 0) return;
    state = 0;
    state.notify_all();
  }

  static void reopen_in_child() noexcept { state = --depth > 0 ? 1 : 0; }

  static inline constinit std::atomic<std::uint32_t> state = 0;  ///< the flags, and how many threads are inside
  static inline constinit thread_local int depth = 0;
};

/// A mutex that is free in a forked child, with what it guards whole. Hold it only briefly.
class ForkSafeMutex {
 public:
  void lock() {
    ForkGate::enter_briefly();
    mutex_.lock();
  }
  void unlock() {
    mutex_.unlock();
    ForkGate::leave_briefly();
  }

 private:
  std::mutex mutex_;
};

}  // namespace opdock
