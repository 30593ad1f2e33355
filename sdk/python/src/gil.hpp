// Giving up and taking the GIL in ways that are safe on any thread, and while the interpreter ends.
#pragma once

#include <opdock/tensor.hpp>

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

template <class Body>
auto without_gil(Body body) {
  const ReleasedGil released;
  return body();
}

/// Whatever touches the memory of such a device may wait for it, or for a lock that a waiting thread holds. That thread
/// may in turn need the GIL, to release an array. So all of it is done without the GIL.
inline bool is_accelerator(OpdockDevice device) { return device.type > OPDOCK_DEVICE_META; }

template <class Body>
auto run_for(Device device, Body body) {
  return is_accelerator(device) ? without_gil(body) : body();
}

/// Releases a reference that may be the last.
inline void drop(OpdockTensor* tensor) {
  run_for(tensor->device, [tensor] { opdock_api->tensor_release(tensor); });
}

/// Calls `release(context)` with the GIL, or not at all once the interpreter is ending.
void release_with_gil(void (*release)(void*), void* context) noexcept;

}  // namespace opdock::python
