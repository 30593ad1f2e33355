// opdock.Op: the function for an op. Python calls it by vectorcall, and as a method without making a bound one.
#pragma once

#include <string>

#include "errors.hpp"

namespace opdock::python {

/// From an op or a str.
std::string to_op_name(nb::handle op);

/// After a load or an unload: the functions catch up with the registry when one is next used.
void outdate_functions();

/// Defines the type, `list_functions`, and the methods of Tensor that are built-in ops.
void define_ops(nb::module_& module);

}  // namespace opdock::python
