// The module's functions for plugins, threads, memory and files.
#pragma once

#include "errors.hpp"

namespace opdock::python {

void define_runtime(nb::module_& module);

}  // namespace opdock::python
