// Per-thread state that is safe to reach while threads and the process are shutting down.
#pragma once

#include <pthread.h>

#include <new>
#include <utility>

namespace opdock::core {

/// This thread's `T`, or null if memory has run out. Unlike a `thread_local` object, it is made again if a late
/// destructor asks for it after its own destruction, and the main thread's outlives every static object.
template <class T>
T* per_thread() noexcept {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* state) { delete static_cast<T*>(state); });
    return created;
  }();
  auto* state = static_cast<T*>(pthread_getspecific(key));
  if (state == nullptr) {
    state = new (std::nothrow) T();
    if (pthread_setspecific(key, state) != 0) delete std::exchange(state, nullptr);
  }
  return state;
}

}  // namespace opdock::core
