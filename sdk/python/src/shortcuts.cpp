#include "shortcuts.hpp"

#include "dtypes.hpp"
#include "elements.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using Objects = std::span<PyObject* const>;

[[gnu::flatten]] nb::object take_element(Objects positional, PyObject* keywords) {
  return positional.size() == 1 && keywords == nullptr ? only_element(tensor_of(positional[0])) : nb::object();
}

nb::object keep_if_real(Objects positional, PyObject* keywords) {
  const bool is_real = category(tensor_of(positional[0]).dtype()) != Category::complex;
  return is_real && positional.size() == 1 && keywords == nullptr ? nb::borrow(positional[0]) : nb::object();
}

bool names_cpu(PyObject* object) {
  return PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object) &&
         std::string_view(static_cast<const char*>(PyUnicode_DATA(object)), PyUnicode_GET_LENGTH(object)) == "cpu";
}

/// Keywords in source code are interned, so they compare by address.
nb::object keep_if_there(Objects positional, PyObject* keywords) {
  static PyObject* const device = PyUnicode_InternFromString("device");
  const bool gives_only_device = keywords == nullptr ? positional.size() == 2
                                                     : positional.size() == 1 && PyTuple_GET_SIZE(keywords) == 1 &&
                                                           PyTuple_GET_ITEM(keywords, 0) == device;
  if (!gives_only_device) return {};
  PyObject* const wanted = *(positional.data() + 1);
  const Device here = tensor_of(positional[0]).device();
  const bool is_there = names_cpu(wanted) ? here.is_cpu() : is_device(wanted) && device_in(wanted) == here;
  return is_there ? nb::borrow(positional[0]) : nb::object();
}

}  // namespace

Shortcut find_shortcut(std::string_view op) {
  if (op == "item") return take_element;
  if (op == "real") return keep_if_real;
  return op == "to" ? keep_if_there : nullptr;
}

}  // namespace opdock::python
