// Tensors over the memory of other libraries' arrays. Where that memory cannot be used as it lies, the tensor is a
// read-only copy, so that no write is silently lost.
#pragma once

#include <opdock/tensor.hpp>

#include "errors.hpp"

namespace opdock::python {

/// From a NumPy array, a PyTorch tensor, a sparse one of SciPy, or any object with `__dlpack__` or a buffer. Not
/// `defined()` for others.
Tensor import_array(nb::handle object);

Tensor import_numpy(nb::handle object);
Tensor import_numpy_scalar(nb::handle object);
Tensor import_buffer(nb::handle object);

/// Consumes a DLPack capsule, versioned or not.
Tensor import_capsule(nb::handle capsule);

/// CPU memory as NumPy and the buffer protocol describe it.
struct ForeignMemory {
  void* data;
  IntSpan shape;
  const std::int64_t* byte_strides;  ///< null: row-major
  DType dtype;
  bool read_only;
};

/// Not `defined()` if the elements are not aligned. Otherwise `release` gets `owner` when the last view goes.
Tensor share(const ForeignMemory& memory, void (*release)(void*), void* owner);

}  // namespace opdock::python
