#include "gil.hpp"

#include <unistd.h>

#include <boost/scope/scope_exit.hpp>

namespace opdock::python {
namespace {

/// Python stops a thread that wants the GIL during shutdown with pthread_exit, whose unwinding would abort the process
/// at the first noexcept frame. Such a thread waits here for the process to end instead, as it does from Python 3.14
/// on.
template <class Take>
[[gnu::noinline]] void take_or_wait_for_ever(Take take) {
  boost::scope::scope_exit wait([] {
    for (;;) pause();
  });
  take();
  wait.set_active(false);
}

}  // namespace

ReleasedGil::~ReleasedGil() {
  take_or_wait_for_ever([this] { PyEval_RestoreThread(state_); });
}

void release_with_gil(void (*release)(void*), void* context) noexcept {
  if (Py_IsInitialized() == 0) return;
  PyGILState_STATE state{};
  take_or_wait_for_ever([&] { state = PyGILState_Ensure(); });
  release(context);
  PyGILState_Release(state);
}

}  // namespace opdock::python
