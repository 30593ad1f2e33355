#include "support/fork.hpp"

namespace opdock::core {
namespace {

/// One more in each child than in its parent.
constinit std::uint32_t generation = 1;

[[gnu::constructor]] void follow_forks() {
  ForkGate::guard_forks();
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

}  // namespace

void MutexFreedByFork::lock() noexcept {
  while (held_in_generation_.exchange(generation) == generation) held_in_generation_.wait(generation);
}

void MutexFreedByFork::unlock() noexcept {
  held_in_generation_ = 0;
  held_in_generation_.notify_one();
}

}  // namespace opdock::core

// A function's `static` is initialised under a lock too, which the compiler takes through these. The linker's --wrap
// leads all of the library's calls of them here.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" {

int __real___cxa_guard_acquire(void* guard);
void __real___cxa_guard_release(void* guard);
void __real___cxa_guard_abort(void* guard);

int __wrap___cxa_guard_acquire(void* guard) {
  opdock::ForkGate::enter_briefly();
  const int is_first = __real___cxa_guard_acquire(guard);
  if (is_first == 0) opdock::ForkGate::leave_briefly();
  return is_first;
}

void __wrap___cxa_guard_release(void* guard) {
  __real___cxa_guard_release(guard);
  opdock::ForkGate::leave_briefly();
}

void __wrap___cxa_guard_abort(void* guard) {
  __real___cxa_guard_abort(guard);
  opdock::ForkGate::leave_briefly();
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
