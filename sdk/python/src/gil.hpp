// Giving up and taking the GIL in ways that are safe on any thread, and while the interpreter ends.
#pragma once

#include "errors.hpp"

namespace opdock::python {

/// While it lives, other threads may run Python.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  PyThreadState* state_;
};

/// Calls `release(context)` with the GIL, or not at all once the interpreter is ending.
void release_with_gil(void (*release)(void*), void* context) noexcept;

}  // namespace opdock::python
