// Handing a tensor's memory to other libraries.
#pragma once

namespace opdock::python {

/// `__dlpack__`, `__dlpack_device__`, `__array__` and `numpy`.
void define_export_methods();

}  // namespace opdock::python
