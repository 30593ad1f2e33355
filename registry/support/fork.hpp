// What keeps the core's locks usable in a forked child. Every lock is of one of these kinds:
//
// - held briefly: a ForkSafeMutex;
// - held for long, over data that the child needs: taken inside a ForkGate::Scope;
// - held for long, over data that the child can do without: made anew by a fork handler, or a MutexFreedByFork.
#pragma once

#include <atomic>
#include <cstdint>
#include <opdock/fork_gate.hpp>

namespace opdock::core {

/// `fork` does not wait for it, and in the child it is free.
class MutexFreedByFork {
 public:
  void lock() noexcept;
  void unlock() noexcept;

 private:
  std::atomic<std::uint32_t> held_in_generation_ = 0;
};

}  // namespace opdock::core
