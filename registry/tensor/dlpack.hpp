// Sharing tensors with other libraries.
#pragma once

#include <opdock/tensor.hpp>

namespace opdock::core {

/// See OpdockApi::from_dlpack.
Tensor import_dlpack(DLManagedTensorVersioned& managed);
DLManagedTensorVersioned* export_dlpack(const Tensor& tensor);

}  // namespace opdock::core
