// The module's functions for listing, limiting and emptying caches.
#pragma once

#include "errors.hpp"

namespace opdock::python {

void define_caches(nb::module_& module);

}  // namespace opdock::python
