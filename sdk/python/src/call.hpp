// One call of an op from Python, from the objects given to the object returned.
#pragma once

#include <cstddef>

#include "callee.hpp"

namespace opdock::python {

/// Takes its arguments as vectorcall does.
PyObject* call(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
               PyObject* keywords = nullptr) noexcept;

/// Gives NotImplemented unless both are tensors, arrays or numbers.
PyObject* call_operator(const Callee& callee, PyObject* left, PyObject* right) noexcept;

}  // namespace opdock::python
