// Sparse tensors in Python: their parts, and the way to opdock/_sparse.py, which converts those of other libraries.
#pragma once

#include <cstddef>
#include <opdock/tensor.hpp>

#include "callee.hpp"
#include "errors.hpp"

namespace opdock::python {

/// The function `name` of opdock/_sparse.py, which is imported when first needed.
nb::object sparse_function(const char* name);

/// From a sparse matrix or array of SciPy, or a sparse tensor of PyTorch.
Tensor import_sparse(nb::handle object);

[[noreturn]] void refuse_sparse(const Tensor& tensor, const char* action);

/// `action` completes "a sparse tensor cannot".
inline void require_dense(const Tensor& tensor, const char* action) {
  if (tensor.is_sparse()) refuse_sparse(tensor, action);
}

/// By its name, with or without "sparse_".
TensorLayout to_layout(nb::handle name);

/// As `call`, for the constructors, which take lists for their tensors too.
PyObject* call_constructor(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
                           PyObject* keywords) noexcept;

void define_sparse(nb::module_& module);

}  // namespace opdock::python
