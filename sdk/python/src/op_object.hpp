// opdock.Op: the function for an op. Python calls it by vectorcall, and as a method without making a bound one.
#pragma once

#include "errors.hpp"

namespace opdock::python {

/// Defines the type, `list_functions`, and the methods of Tensor that are built-in ops.
void define_ops(nb::module_& module);

}  // namespace opdock::python
