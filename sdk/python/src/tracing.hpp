// opdock.Trace.
#pragma once

#include "errors.hpp"

namespace opdock::python {

void define_tracing(nb::module_& module);

}  // namespace opdock::python
