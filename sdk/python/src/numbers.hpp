// Python's numbers, lists and strings, to and from the library's.
#pragma once

#include <cstring>
#include <opdock/value.hpp>
#include <span>

#include "errors.hpp"

namespace opdock::python {

void read_long_integer(PyObject* object, OpdockValue& value);

/// Reads just an `int` itself of one digit, which is 30 bits. False for anything else.
inline bool read_small_integer(PyObject* object, std::int64_t& integer) {
  const auto* digits = reinterpret_cast<PyLongObject*>(object);
  if (!PyLong_CheckExact(object) || PyUnstable_Long_IsCompact(digits) == 0) return false;
  integer = PyUnstable_Long_CompactValue(digits);
  return true;
}

/// Likewise, or a `float` itself.
inline bool read_small_number(PyObject* object, OpdockValue& value) {
  if (PyFloat_CheckExact(object)) {
    value.kind = OPDOCK_VALUE_FLOAT;
    value.as.real = PyFloat_AS_DOUBLE(object);
    return true;
  }
  value.kind = OPDOCK_VALUE_INT;
  return read_small_integer(object, value.as.integer);
}

/// Reads just `int` and `float` themselves, which runs no Python code. False for anything else.
inline bool read_plain_number(PyObject* object, OpdockValue& value) {
  if (read_small_number(object, value)) return true;
  if (!PyLong_CheckExact(object)) return false;
  read_long_integer(object, value);
  return true;
}

/// Reads a bool, int, float or complex, a NumPy scalar, or an object with `__index__` that is no container.
bool read_number(PyObject* object, OpdockValue& value);

[[gnu::always_inline]] inline nb::object number_object(const Scalar& number) {
  switch (number.kind) {
    case OPDOCK_VALUE_BOOL: return nb::bool_(number.as.integer != 0);
    case OPDOCK_VALUE_INT: return checked(PyLong_FromLongLong(number.as.integer));
    case OPDOCK_VALUE_UINT: return checked(PyLong_FromUnsignedLongLong(number.to<std::uint64_t>()));
    case OPDOCK_VALUE_FLOAT: return checked(PyFloat_FromDouble(number.as.real));
    default: return checked(PyComplex_FromDoubles(number.as.parts[0], number.as.parts[1]));
  }
}

nb::object tuple_of(IntSpan values);

inline bool is_list_or_tuple(nb::handle object) { return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()); }

/// Of a list or a tuple; valid until Python code next runs.
inline std::span<PyObject* const> items_of(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence))};
}

/// Valid as long as `text`, which must be a str.
inline const char* to_c_string(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) nb::raise_python_error();
  if (std::strlen(bytes) != static_cast<std::size_t>(size)) fail<ValueError>("a string holds a null character");
  return bytes;
}

}  // namespace opdock::python
