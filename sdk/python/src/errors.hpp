// How the library's errors and warnings reach Python.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <string_view>
#include <type_traits>

namespace nb = nanobind;

namespace opdock::python {

/// Sets Python's error from the exception being handled.
void raise_current_exception() noexcept;

/// Runs `body` as a slot of a Python type. An exception becomes Python's error, and the result is then null or -1.
template <class Body>
auto as_slot(Body body) noexcept {
  using Result = std::invoke_result_t<Body>;
  constexpr bool kGivesObject = std::is_base_of_v<nb::object, Result>;
  try {
    if constexpr (kGivesObject) {
      return body().release().ptr();
    } else {
      return body();
    }
  } catch (...) {
    raise_current_exception();
    if constexpr (kGivesObject) {
      return static_cast<PyObject*>(nullptr);
    } else {
      return Result{-1};
    }
  }
}

/// Takes over a new reference from Python's C API, where null means that an error is set.
inline nb::object checked(PyObject* object) {
  if (object == nullptr) nb::raise_python_error();
  return nb::steal(object);
}

inline std::string_view name_of_type(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

/// Decodes text that may quote a path or a file, and so need not be UTF-8.
nb::object decode(std::string_view text);

/// The library may warn on any thread and under its own locks, where taking the GIL could deadlock. So warnings wait
/// here until a call returns.
inline constinit std::atomic<bool> has_waiting_warnings{false};
void issue_waiting_warnings();

/// Throws if a filter makes one of them an error.
inline void issue_warnings() {
  if (has_waiting_warnings.load(std::memory_order_relaxed)) issue_waiting_warnings();
}

void route_errors_and_warnings();

}  // namespace opdock::python
