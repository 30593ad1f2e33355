// The calls that are not direct: those with other libraries' objects, long lists, several results, or mistakes.
#pragma once

#include <cstddef>

#include "callee.hpp"

namespace opdock::python {

PyObject* call_in_general(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
                          PyObject* keywords) noexcept;
PyObject* call_operator_in_general(const Callee& callee, PyObject* left, PyObject* right) noexcept;

}  // namespace opdock::python
