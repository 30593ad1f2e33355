// Arrays through the buffer protocol.
#include <bit>
#include <memory>
#include <string_view>

#include "importing.hpp"

namespace opdock::python {
namespace {

/// The last view of a buffer may go on any thread, and even after the interpreter.
void release_buffer(void* context) {
  const std::unique_ptr<Py_buffer> buffer(static_cast<Py_buffer*>(context));
  if (Py_IsInitialized() == 0) return;
  const nb::gil_scoped_acquire gil;
  PyBuffer_Release(buffer.get());
}

struct BufferDeleter {
  void operator()(Py_buffer* buffer) const { release_buffer(buffer); }
};

DType sized(DTypeSet kinds, Py_ssize_t size, std::string_view format) {
  for (OpdockDTypeSet rest = kinds.bits; rest != 0; rest &= rest - 1) {
    const auto dtype = static_cast<DType>(std::countr_zero(rest));
    if (size_of(dtype) == size) return dtype;
  }
  fail<TypeError>("no dtype matches an array's elements of format '", format, "'");
}

DType dtype_of_elements(const Py_buffer& buffer) {
  static_assert(std::endian::native == std::endian::little);
  const std::string_view format = buffer.format != nullptr ? buffer.format : "B";
  if (format.starts_with('>') || format.starts_with('!')) {
    fail<TypeError>("an array is big-endian; convert it to the machine's byte order");
  }
  std::string_view code = format;
  if (code.starts_with('@') || code.starts_with('=') || code.starts_with('<')) code.remove_prefix(1);
  const auto is_among = [&](std::string_view codes) {
    return code.size() == 1 && codes.find(code.front()) != std::string_view::npos;
  };
  DTypeSet kinds;
  if (is_among("fde")) {
    kinds = dtypes::floating.without(DType::bfloat16);
  } else if (is_among("lqihbn")) {
    kinds = dtypes::integer.without(DType::uint8);
  } else if (is_among("BHILQN")) {
    kinds = DType::uint8 | dtypes::storage_only;
  } else if (code == "?") {
    kinds = DType::boolean;
  } else if (code == "Zf" || code == "Zd") {
    kinds = dtypes::complex;
  }
  return sized(kinds, buffer.itemsize, format);
}

Tensor read_only_copy(const Py_buffer& buffer, OpdockTensor view) {
  Tensor bytes = Tensor::allocate({buffer.len}, DType::uint8);
  if (PyBuffer_ToContiguous(bytes.raw_data(), &buffer, buffer.len, 'C') != 0) nb::raise_python_error();
  view.data = bytes.raw_data();
  view.strides = nullptr;
  view.flags = OPDOCK_TENSOR_READ_ONLY;
  const auto release_bytes = [](void* owner) { opdock_api->tensor_release(static_cast<OpdockTensor*>(owner)); };
  OpdockTensor* copy = nullptr;
  check(opdock_api->tensor_wrap(&view, release_bytes, bytes.handle(), &copy));
  bytes.release();
  return Tensor::adopt(copy);
}

}  // namespace

Tensor import_buffer(nb::handle object) {
  std::unique_ptr<Py_buffer, BufferDeleter> buffer(new Py_buffer{});
  if (PyObject_GetBuffer(object.ptr(), buffer.get(), PyBUF_RECORDS_RO) != 0) {
    const nb::python_error cause;
    fail<TypeError>("this ", name_of_type(object), " cannot be read as a tensor: ", nb::str(cause.value()).c_str());
  }
  const DType dtype = dtype_of_elements(*buffer);
  check_rank(buffer->ndim);
  Dims strides;
  bool aligned = (reinterpret_cast<std::intptr_t>(buffer->buf) & (size_of(real_part(dtype)) - 1)) == 0;
  for (int dim = 0; buffer->strides != nullptr && dim < buffer->ndim; ++dim) {
    strides.push_back(buffer->strides[dim] >> std::countr_zero(static_cast<std::size_t>(buffer->itemsize)));
    aligned &= buffer->shape[dim] <= 1 || strides.back() * buffer->itemsize == buffer->strides[dim];
  }

  OpdockTensor view{};
  view.data = buffer->buf;
  view.shape = buffer->shape;
  view.strides = strides.empty() ? nullptr : strides.data();
  view.ndim = buffer->ndim;
  view.dtype = to_c(dtype);
  view.flags = buffer->readonly != 0 ? OPDOCK_TENSOR_READ_ONLY : 0;
  if (!aligned) return read_only_copy(*buffer, view);

  OpdockTensor* handle = nullptr;
  check(opdock_api->tensor_wrap(&view, release_buffer, buffer.get(), &handle));
  std::ignore = buffer.release();
  return Tensor::adopt(handle);
}

}  // namespace opdock::python
