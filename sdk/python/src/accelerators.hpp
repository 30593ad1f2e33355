// The devices that plugins bring: their streams, memory and fallbacks.
#pragma once

#include "errors.hpp"

namespace opdock::python {

void define_accelerators(nb::module_& module);

}  // namespace opdock::python
