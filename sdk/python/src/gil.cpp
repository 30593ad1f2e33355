#include "gil.hpp"

#include "shutdown.hpp"

namespace opdock::python {

ReleasedGil::~ReleasedGil() { PyEval_RestoreThread(state_); }

void release_with_gil(void (*release)(void*), void* context) noexcept {
  if (Py_IsInitialized() == 0) return;
  const nb::gil_scoped_acquire gil;
  unless_stopped([=] { release(context); });
}

}  // namespace opdock::python
