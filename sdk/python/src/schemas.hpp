// An op's schemas as plain Python data, from which signatures, docs and stubs are written.
#pragma once

#include "call.hpp"

namespace opdock::python {

/// One dict per overload; `Form` in _core.pyi gives the keys.
nb::list list_forms(const Callee& callee);

}  // namespace opdock::python
