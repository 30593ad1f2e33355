// Python's operators on tensors, and conversions of a tensor to a number.
#pragma once

#include <vector>

#include "errors.hpp"

namespace opdock::python {

void add_operator_slots(std::vector<PyType_Slot>& slots);

}  // namespace opdock::python
