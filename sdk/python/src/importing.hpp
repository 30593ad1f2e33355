// Tensors over the memory of other libraries' arrays. Where that memory cannot be used as it lies, the tensor is a
// read-only copy, so that no write is silently lost.
#pragma once

#include <opdock/tensor.hpp>

#include "errors.hpp"

namespace opdock::python {

/// From a NumPy array, a PyTorch tensor, or any object with `__dlpack__` or a buffer. Not `defined()` for others.
Tensor import_array(nb::handle object);

/// From an object with the buffer protocol.
Tensor import_buffer(nb::handle object);

/// Consumes a DLPack capsule, versioned or not.
Tensor import_capsule(nb::handle capsule);

}  // namespace opdock::python
