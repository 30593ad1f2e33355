// The functions of Python's that take the GIL or may run Python code, and so may stop the thread. The linker's --wrap
// leads every call of them here, nanobind's too; CMakeLists.txt reads the names from this file.
#include "shutdown.hpp"

#include <Python.h>

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
#define MAY_STOP(name, parameters, arguments)                                       \
  extern "C" decltype(name) __real_##name;                                          \
  extern "C" auto __wrap_##name parameters {                                        \
    return opdock::python::unless_stopped([=] { return __real_##name arguments; }); \
  }

// clang-format off
MAY_STOP(PyEval_RestoreThread, (PyThreadState* a), (a))
MAY_STOP(PyGILState_Ensure, (), ())
MAY_STOP(_Py_Dealloc, (PyObject* a), (a))
MAY_STOP(PyBuffer_Release, (Py_buffer* a), (a))
MAY_STOP(PyObject_Vectorcall, (PyObject* a, PyObject* const* b, std::size_t c, PyObject* d), (a, b, c, d))
MAY_STOP(PyObject_VectorcallMethod, (PyObject* a, PyObject* const* b, std::size_t c, PyObject* d), (a, b, c, d))
MAY_STOP(PyObject_CallObject, (PyObject* a, PyObject* b), (a, b))
MAY_STOP(PyObject_CallOneArg, (PyObject* a, PyObject* b), (a, b))
MAY_STOP(PyErr_WarnEx, (PyObject* a, const char* b, Py_ssize_t c), (a, b, c))
MAY_STOP(PyImport_ImportModule, (const char* a), (a))
MAY_STOP(PyOS_FSPath, (PyObject* a), (a))
MAY_STOP(PyObject_GetAttr, (PyObject* a, PyObject* b), (a, b))
MAY_STOP(PyObject_GetAttrString, (PyObject* a, const char* b), (a, b))
MAY_STOP(PyObject_HasAttrString, (PyObject* a, const char* b), (a, b))
MAY_STOP(PyObject_GetItem, (PyObject* a, PyObject* b), (a, b))
MAY_STOP(PyObject_GetIter, (PyObject* a), (a))
MAY_STOP(PyIter_Next, (PyObject* a), (a))
MAY_STOP(PyObject_GetBuffer, (PyObject* a, Py_buffer* b, int c), (a, b, c))
MAY_STOP(PyObject_IsInstance, (PyObject* a, PyObject* b), (a, b))
MAY_STOP(PyObject_IsTrue, (PyObject* a), (a))
MAY_STOP(PyObject_RichCompareBool, (PyObject* a, PyObject* b, int c), (a, b, c))
MAY_STOP(PyObject_Hash, (PyObject* a), (a))
MAY_STOP(PyObject_Size, (PyObject* a), (a))
MAY_STOP(PyObject_Repr, (PyObject* a), (a))
MAY_STOP(PyObject_Str, (PyObject* a), (a))
MAY_STOP(PyObject_Format, (PyObject* a, PyObject* b), (a, b))
MAY_STOP(PyNumber_Index, (PyObject* a), (a))
MAY_STOP(PyNumber_Long, (PyObject* a), (a))
MAY_STOP(PyNumber_Float, (PyObject* a), (a))
MAY_STOP(PyNumber_AsSsize_t, (PyObject* a, PyObject* b), (a, b))
MAY_STOP(PySlice_Unpack, (PyObject* a, Py_ssize_t* b, Py_ssize_t* c, Py_ssize_t* d), (a, b, c, d))
MAY_STOP(PySequence_GetItem, (PyObject* a, Py_ssize_t b), (a, b))
MAY_STOP(PySequence_Size, (PyObject* a), (a))
MAY_STOP(PySequence_Tuple, (PyObject* a), (a))
MAY_STOP(PyMapping_Keys, (PyObject* a), (a))
MAY_STOP(PyMapping_Values, (PyObject* a), (a))
// clang-format on
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
