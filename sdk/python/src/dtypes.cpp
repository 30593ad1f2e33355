#include "dtypes.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <string>

#include "numbers.hpp"
#include "peers.hpp"

namespace opdock::python {
namespace {

constinit PyObject* known_dtypes = nullptr;  ///< a dict from each type or foreign dtype met so far to ours

DType dtype_named(std::string_view text) {
  const std::optional<DType> dtype = parse_dtype(text);
  if (!dtype) fail<TypeError>("there is no dtype '", text, "'");
  return *dtype;
}

std::optional<DType> match_foreign_dtype(nb::handle object) {
  if (torch_dtype.has_instance(object)) {
    return dtype_named(std::string_view(nb::str(object).c_str()).substr(std::size("torch")));
  }
  if (object.is_type() && !numpy_scalar.is_base_of(object)) return std::nullopt;
  return dtype_named(nb::str(nb::module_::import_("numpy").attr("dtype")(object).attr("name")).c_str());
}

void define_dtype(nb::module_& module) {
  nb::class_<DTypeObject>(module, "dtype", "The type of a tensor's elements, such as `opdock.float32`.", nb::is_final())
      .def_prop_ro("name", [](DTypeObject self) { return name(self.dtype); })
      .def_prop_ro("itemsize", [](DTypeObject self) { return size_of(self.dtype); })
      .def_prop_ro("is_floating_point", [](DTypeObject self) { return category(self.dtype) == Category::floating; })
      .def_prop_ro("is_complex", [](DTypeObject self) { return category(self.dtype) == Category::complex; })
      .def("__repr__", [](DTypeObject self) { return to_text("opdock.", self.dtype); })
      .def("__reduce__", [](DTypeObject self) { return name(self.dtype); })
      .attr("__module__") = "opdock";

  nb::dict by_name;
  for (int index = 0; index < kDTypeCount; ++index) {
    const auto dtype = static_cast<DType>(index);
    dtype_objects[index] = nb::cast(DTypeObject{dtype}).release().ptr();
    by_name[decode(name(dtype))] = dtype_object(dtype);
  }
  module.attr("dtypes") = by_name;

  nb::dict known;
  known[nb::handle(&PyBool_Type)] = dtype_object(DType::boolean);
  known[nb::handle(&PyLong_Type)] = dtype_object(DType::int64);
  known[nb::handle(&PyFloat_Type)] = dtype_object(DType::float64);
  known[nb::handle(&PyComplex_Type)] = dtype_object(DType::complex128);
  known_dtypes = known.release().ptr();
}

void define_device(nb::module_& module) {
  const auto text = [](Device self) { return decode(to_text(self)); };
  nb::class_<Device>(module, "device", "Where a tensor's memory lives. It equals its name.", nb::is_final())
      .def(
          "__init__", [](Device* self, nb::handle name) { new (self) Device(to_device(name)); }, nb::arg("name"))
      .def_prop_ro("type", [](Device self) { return opdock_api->device_type_name(self.type); })
      .def_prop_ro("index", [](Device self) { return self.index; })
      .def("__str__", text)
      .def("__repr__", [](Device self) { return to_text("opdock.device('", self, "')"); })
      .def(
          "__eq__", [](Device self, Device other) { return self == other; }, nb::is_operator())
      .def(
          "__eq__", [](Device self, std::string_view other) { return to_text(self) == other; }, nb::is_operator())
      .def("__hash__", [text](Device self) { return nb::hash(text(self)); })
      .def("__reduce__", [text](Device self) { return nb::make_tuple(nb::type<Device>(), nb::make_tuple(text(self))); })
      .attr("__module__") = "opdock";
  cpu_object = nb::cast(Device()).release().ptr();
}

}  // namespace

nb::object device_object(Device device) {
  return device == kCpu ? nb::borrow(cpu_object) : nb::cast(device, nb::rv_policy::copy);
}

std::optional<DType> as_dtype(nb::handle object) {
  if (is_dtype(object)) return dtype_in(object);
  if (!object.is_type() && !numpy_dtype.has_instance(object) && !torch_dtype.has_instance(object)) return std::nullopt;
  if (PyObject* known = PyDict_GetItem(known_dtypes, object.ptr())) return dtype_in(known);
  const std::optional<DType> dtype = match_foreign_dtype(object);
  if (dtype) nb::handle{known_dtypes}[object] = dtype_object(*dtype);
  return dtype;
}

std::optional<Device> as_device(nb::handle object) {
  if (is_device(object)) return device_in(object);
  if (torch_device.has_instance(object)) return Device(nb::str(object).c_str());
  return std::nullopt;
}

DType to_dtype(nb::handle object) {
  if (PyUnicode_Check(object.ptr())) return dtype_named(to_c_string(object));
  if (const std::optional<DType> dtype = as_dtype(object)) return *dtype;
  fail<TypeError>("'dtype' must be a dtype or the name of one, got ", name_of_type(object));
}

Device to_device(nb::handle object) {
  if (PyUnicode_Check(object.ptr())) return Device(to_c_string(object));
  if (const std::optional<Device> device = as_device(object)) return *device;
  fail<TypeError>("'device' must be a device or the name of one, got ", name_of_type(object));
}

void define_dtypes_and_devices(nb::module_& module) {
  define_dtype(module);
  define_device(module);
}

}  // namespace opdock::python
