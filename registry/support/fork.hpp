// Keeping a process-wide lock usable in a forked child, where the thread that held it would be gone.
#pragma once

#include <pthread.h>

#include <memory>

namespace opdock::core {

/// Has `fork` wait for the mutex that `Find()` gives. Of two such mutexes, that registered later is taken first.
template <auto Find>
bool hold_during_fork() noexcept {
  // The child's thread has a new identity, under which it could not unlock a recursive mutex.
  return pthread_atfork([] { Find().lock(); }, [] { Find().unlock(); }, [] { std::construct_at(&Find()); }) == 0;
}

}  // namespace opdock::core
