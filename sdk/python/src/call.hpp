// One call of an op from Python, from the objects given to the object returned.
#pragma once

#include <opdock/schema.h>

#include <cstddef>

#include "errors.hpp"

namespace opdock::python {

/// An op with all its overloads, in its plain or its in-place form.
struct Callee {
  Callee() = default;
  Callee(const OpdockOp* first_overload, bool writes_first);

  const OpdockOp* op = nullptr;
  const OpdockOpDef* def = nullptr;
  bool in_place = false;
  /// The position of a list of ints whose items may be given one by one, as in `ones(2, 3)`; or -1.
  int variadic_position = -1;
};

/// Takes its arguments as vectorcall does.
PyObject* call(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
               PyObject* keywords = nullptr) noexcept;

/// Gives NotImplemented unless both are tensors, arrays or numbers.
PyObject* call_operator(const Callee& callee, PyObject* left, PyObject* right) noexcept;

}  // namespace opdock::python
