// The attributes and methods of a tensor that are no ops.
#pragma once

#include <vector>

#include "errors.hpp"

namespace opdock::python {

void add_attribute_slots(std::vector<PyType_Slot>& slots);

/// Needs the type.
void define_plain_methods();

}  // namespace opdock::python
