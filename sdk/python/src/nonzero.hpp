// `nonzero(input, as_tuple=True)`, whose result is of another type than the op's.
#pragma once

#include <cstddef>

#include "callee.hpp"

namespace opdock::python {

/// As `call`, for the op `nonzero` and the further keyword `as_tuple`.
PyObject* call_nonzero(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
                       PyObject* keywords) noexcept;

}  // namespace opdock::python
