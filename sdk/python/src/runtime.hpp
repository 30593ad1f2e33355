// The module's functions for plugins, threads and files.
#pragma once

#include "errors.hpp"

namespace opdock::python {

void define_runtime(nb::module_& module);

}  // namespace opdock::python
