// `Stream` and `Event`.
#pragma once

#include "errors.hpp"

namespace opdock::python {

void define_streams(nb::module_& module);

}  // namespace opdock::python
