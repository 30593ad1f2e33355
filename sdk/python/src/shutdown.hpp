// Threads that Python stops as it ends.
#pragma once

#include <unistd.h>

#include <boost/scope/scope_exit.hpp>
#include <type_traits>

namespace opdock::python {

/// Python stops a thread that wants the GIL during shutdown with pthread_exit. Its unwinding would release objects
/// without the GIL, and abort at the first noexcept frame. So if `call` is stopped, the thread waits here for the
/// process to end, as it does from Python 3.14 on. `call` must not throw.
template <class Call>
[[gnu::noinline]] auto unless_stopped(Call call) {
  boost::scope::scope_exit wait([] {
    for (;;) pause();
  });
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    wait.set_active(false);
  } else {
    const auto result = call();
    wait.set_active(false);
    return result;
  }
}

}  // namespace opdock::python
