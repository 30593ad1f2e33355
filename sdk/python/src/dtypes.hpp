// opdock.dtype and opdock.device, and what else may stand for them.
#pragma once

#include <opdock/device.hpp>
#include <opdock/dtype.hpp>
#include <optional>

#include "errors.hpp"

namespace opdock::python {

/// There is one object per dtype.
nb::object dtype_object(DType dtype);
nb::object device_object(Device device);

/// From a dtype of opdock, NumPy or PyTorch, or one of Python's number types. Throws for one that has no counterpart.
std::optional<DType> as_dtype(nb::handle object);
/// From a device of opdock or PyTorch.
std::optional<Device> as_device(nb::handle object);

/// These take names too, and throw for anything else.
DType to_dtype(nb::handle object);
Device to_device(nb::handle object);

void define_dtypes_and_devices(nb::module_& module);

}  // namespace opdock::python
