#include "numbers.hpp"

#include "peers.hpp"

namespace opdock::python {
namespace {

bool read_builtin_number(PyObject* object, OpdockValue& value) {
  if (PyBool_Check(object)) {
    value = Value(object == Py_True);
  } else if (PyLong_Check(object)) {
    read_long_integer(object, value);
  } else if (PyFloat_Check(object)) {
    value = Value(PyFloat_AS_DOUBLE(object));
  } else if (PyComplex_Check(object)) {
    value = Value(std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)));
  } else {
    return false;
  }
  return true;
}

}  // namespace

void read_long_integer(PyObject* object, OpdockValue& value) {
  int overflow = 0;
  value = Value(PyLong_AsLongLongAndOverflow(object, &overflow));
  if (overflow == 0) return;
  value = Value(PyLong_AsUnsignedLongLong(object));
  if (PyErr_Occurred() == nullptr) return;
  PyErr_Clear();
  fail<ValueError>("an integer does not fit in 64 bits");
}

bool read_number(PyObject* object, OpdockValue& value) {
  if (read_builtin_number(object, value)) return true;
  nb::object plain;
  if (numpy_floating.has_instance(object)) {
    plain = checked(PyNumber_Float(object));
  } else if (numpy_bool.has_instance(object)) {
    plain = nb::bool_(nb::handle(object));
  } else if (numpy_complex.has_instance(object)) {
    plain = nb::handle(&PyComplex_Type)(nb::handle(object));
  } else if (PyIndex_Check(object) != 0 && (PyMapping_Check(object) == 0 || numpy_scalar.has_instance(object))) {
    plain = checked(PyNumber_Index(object));
  }
  return plain.is_valid() && read_builtin_number(plain.ptr(), value);
}

nb::object tuple_of(IntSpan values) {
  nb::object tuple = checked(PyTuple_New(values.rank()));
  for (int index = 0; index < values.rank(); ++index) {
    PyTuple_SET_ITEM(tuple.ptr(), index, checked(PyLong_FromLongLong(values[index])).release().ptr());
  }
  return tuple;
}

}  // namespace opdock::python
