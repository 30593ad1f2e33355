// opdock.dtype and opdock.device, and what else may stand for them.
#pragma once

#include <array>
#include <opdock/device.hpp>
#include <opdock/dtype.hpp>
#include <optional>

#include "errors.hpp"

namespace opdock::python {

struct DTypeObject {
  DType dtype;
};

// These live until the process ends. There is one object per dtype.
inline constinit std::array<PyObject*, kDTypeCount> dtype_objects{};
inline constinit PyObject* cpu_object = nullptr;

inline bool is_dtype(nb::handle object) { return Py_IS_TYPE(object.ptr(), Py_TYPE(dtype_objects.front())); }
inline bool is_device(nb::handle object) { return Py_IS_TYPE(object.ptr(), Py_TYPE(cpu_object)); }

/// `object` must be of that type.
inline DType dtype_in(nb::handle object) { return nb::inst_ptr<DTypeObject>(object)->dtype; }
inline Device device_in(nb::handle object) { return *nb::inst_ptr<Device>(object); }

inline nb::object dtype_object(DType dtype) { return nb::borrow(dtype_objects[to_c(dtype)]); }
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
