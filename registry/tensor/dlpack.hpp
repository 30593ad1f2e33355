// Sharing tensors with other libraries.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>
#include <optional>

namespace opdock::core {

/// See OpdockApi::from_dlpack and, with the other library's `stream`, from_dlpack_on_stream.
Tensor import_dlpack(DLManagedTensorVersioned& managed, std::optional<void*> stream = std::nullopt);
DLManagedTensorVersioned* export_dlpack(const Tensor& tensor, std::optional<void*> stream = std::nullopt);

std::int32_t dlpack_device_type(OpdockDevice device) noexcept;

}  // namespace opdock::core
