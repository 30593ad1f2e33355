// Python's numbers and strings, to and from the library's.
#pragma once

#include <cstring>
#include <opdock/value.hpp>

#include "errors.hpp"

namespace opdock::python {

void read_long_integer(PyObject* object, OpdockValue& value);

/// Reads just `int` and `float` themselves, which runs no Python code. False for anything else.
inline bool read_plain_number(PyObject* object, OpdockValue& value) {
  if (PyFloat_CheckExact(object)) {
    value.kind = OPDOCK_VALUE_FLOAT;
    value.as.real = PyFloat_AS_DOUBLE(object);
    return true;
  }
  if (!PyLong_CheckExact(object)) return false;
  if (const auto* integer = reinterpret_cast<PyLongObject*>(object); PyUnstable_Long_IsCompact(integer)) {
    value.kind = OPDOCK_VALUE_INT;
    value.as.integer = PyUnstable_Long_CompactValue(integer);
  } else {
    read_long_integer(object, value);
  }
  return true;
}

/// Reads a bool, int, float or complex, a NumPy scalar, or an object with `__index__` that is no container.
bool read_number(PyObject* object, OpdockValue& value);

nb::object number_object(const Scalar& number);
nb::object tuple_of(IntSpan values);

/// Valid as long as `text`, which must be a str.
inline const char* to_c_string(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) nb::raise_python_error();
  if (std::strlen(bytes) != static_cast<std::size_t>(size)) fail<ValueError>("a string holds a null character");
  return bytes;
}

}  // namespace opdock::python
