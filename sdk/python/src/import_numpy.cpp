// NumPy's arrays, read straight from their objects, which costs a third of what the buffer protocol does.
#include <array>
#include <cstdlib>

#include "gil.hpp"
#include "importing.hpp"
#include "peers.hpp"

namespace opdock::python {
namespace {

// The leading fields of PyArray_Descr and PyArrayObject. They are part of NumPy's ABI, and alike in versions 1 and 2.
struct Descriptor {
  PyObject header;
  PyTypeObject* scalar_type;
  char kind;
  char code;
  char byte_order;
};

struct Array {
  PyObject header;
  void* data;
  int ndim;
  const std::int64_t* shape;
  const std::int64_t* byte_strides;
  PyObject* base;
  const Descriptor* descriptor;
  int flags;
};

constexpr int kWritable = 0x400;
constexpr int kWarnsOnWrite = 1 << 31;

bool has_known_layout() {
  static const bool known = [] {
    const nb::str version(nb::handle(PyDict_GetItemString(PyImport_GetModuleDict(), "numpy")).attr("__version__"));
    return std::strtol(version.c_str(), nullptr, 10) <= 2;
  }();
  return known;
}

std::optional<DType> dtype_with_code(char code) {
  switch (code) {
    case '?': return DType::boolean;
    case 'B': return DType::uint8;
    case 'b': return DType::int8;
    case 'h': return DType::int16;
    case 'i': return DType::int32;
    case 'l': return DType::int64;
    case 'e': return DType::float16;
    case 'f': return DType::float32;
    case 'd': return DType::float64;
    case 'F': return DType::complex64;
    case 'D': return DType::complex128;
    default: return std::nullopt;
  }
}

void release_array(void* array) {
  release_with_gil([](void* object) { Py_DECREF(static_cast<PyObject*>(object)); }, array);
}

}  // namespace

Tensor import_numpy(nb::handle object) {
  if (PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE) != 0 && numpy_masked_array.has_instance(object)) {
    fail<TypeError>("a masked array would lose its mask; pass its .filled() or .data");
  }
  if (!has_known_layout()) return import_buffer(object);
  const auto& array = *reinterpret_cast<const Array*>(object.ptr());
  const std::optional<DType> dtype = dtype_with_code(array.descriptor->code);
  if (!dtype || array.descriptor->byte_order == '>') return import_buffer(object);

  const ForeignMemory memory{.data = array.data,
                             .shape = {array.shape, static_cast<std::size_t>(array.ndim)},
                             .byte_strides = array.byte_strides,
                             .dtype = *dtype,
                             .read_only = (array.flags & (kWritable | kWarnsOnWrite)) != kWritable};
  Tensor tensor = share(memory, release_array, object.ptr());
  if (!tensor.defined()) return import_buffer(object);
  object.inc_ref();
  return tensor;
}

}  // namespace opdock::python
