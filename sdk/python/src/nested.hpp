// Tensors from nested Python sequences, and back.
#pragma once

#include <opdock/tensor.hpp>
#include <optional>

#include "errors.hpp"

namespace opdock::python {

/// A new contiguous tensor from a number, an array, or nested sequences of those. A sparse one stays so.
Tensor make_tensor(nb::handle data, std::optional<DType> dtype, std::optional<Device> device);

/// A tensor or array as it is; from anything else, a new tensor of `dtype`.
Tensor as_tensor(nb::handle data, std::optional<DType> dtype);

/// Nested lists of numbers, or one number for a 0-d tensor.
nb::object to_list(const Tensor& tensor);

}  // namespace opdock::python
