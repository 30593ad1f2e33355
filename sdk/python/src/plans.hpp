// `capture`, and the `Plan` that it returns.
#pragma once

#include "errors.hpp"

namespace opdock::python {

void define_plans(nb::module_& module);

}  // namespace opdock::python
