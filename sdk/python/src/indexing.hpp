// `tensor[...]` for reading and writing, `len` and iteration.
#pragma once

#include <vector>

#include "errors.hpp"

namespace opdock::python {

void add_indexing_slots(std::vector<PyType_Slot>& slots);

}  // namespace opdock::python
