// How `pickle` and `copy` treat a tensor.
#pragma once

#include "errors.hpp"

namespace opdock::python {

void define_pickling(nb::module_& module);

}  // namespace opdock::python
