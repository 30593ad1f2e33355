// Arrays through the buffer protocol.
#include <bit>
#include <memory>
#include <string_view>

#include "capturing.hpp"
#include "gil.hpp"
#include "importing.hpp"

namespace opdock::python {
namespace {

void release_buffer(void* context) {
  const std::unique_ptr<Py_buffer> owned(static_cast<Py_buffer*>(context));
  release_with_gil([](void* buffer) { PyBuffer_Release(static_cast<Py_buffer*>(buffer)); }, context);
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

Tensor read_only_copy(const Py_buffer& buffer, ForeignMemory memory) {
  refuse_copy_in_capture("is not aligned");
  Tensor bytes = Tensor::allocate({buffer.len}, DType::uint8);
  if (PyBuffer_ToContiguous(bytes.raw_data(), &buffer, buffer.len, 'C') != 0) nb::raise_python_error();
  memory.data = bytes.raw_data();
  memory.byte_strides = nullptr;
  memory.read_only = true;
  const auto release_bytes = [](void* owner) { opdock_api->tensor_release(static_cast<OpdockTensor*>(owner)); };
  Tensor copy = share(memory, release_bytes, bytes.handle());
  bytes.release();
  return copy;
}

}  // namespace

Tensor share(const ForeignMemory& memory, void (*release)(void*), void* owner) {
  const std::int64_t size = size_of(memory.dtype);
  if ((reinterpret_cast<std::intptr_t>(memory.data) & (size_of(real_part(memory.dtype)) - 1)) != 0) return {};
  Dims strides;
  for (int dim = 0; memory.byte_strides != nullptr && dim < memory.shape.rank(); ++dim) {
    if (memory.shape[dim] > 1 && (memory.byte_strides[dim] & (size - 1)) != 0) return {};
    strides.push_back(memory.byte_strides[dim] >> std::countr_zero(static_cast<std::uint64_t>(size)));
  }
  OpdockTensor view{};
  view.data = memory.data;
  view.shape = memory.shape.data();
  view.strides = strides.empty() ? nullptr : strides.data();
  view.ndim = memory.shape.rank();
  view.dtype = to_c(memory.dtype);
  view.flags = memory.read_only ? OPDOCK_TENSOR_READ_ONLY : 0;
  OpdockTensor* handle = nullptr;
  check(opdock_api->tensor_wrap(&view, release, owner, &handle));
  return Tensor::adopt(handle);
}

Tensor import_buffer(nb::handle object) {
  std::unique_ptr<Py_buffer, BufferDeleter> buffer(new Py_buffer{});
  if (PyObject_GetBuffer(object.ptr(), buffer.get(), PyBUF_RECORDS_RO) != 0) {
    const nb::python_error cause;
    fail<TypeError>("this ", name_of_type(object), " cannot be read as a tensor: ", nb::str(cause.value()).c_str());
  }
  const ForeignMemory memory{.data = buffer->buf,
                             .shape = {buffer->shape, static_cast<std::size_t>(buffer->ndim)},
                             .byte_strides = buffer->strides,
                             .dtype = dtype_of_elements(*buffer),
                             .read_only = buffer->readonly != 0};
  Tensor tensor = share(memory, release_buffer, buffer.get());
  if (!tensor.defined()) return read_only_copy(*buffer, memory);
  std::ignore = buffer.release();
  return tensor;
}

Tensor import_numpy_scalar(nb::handle object) {
  Tensor tensor = import_buffer(object);
  // One that is no number, such as a date, offers its bytes.
  if (tensor.ndim() != 0) fail<TypeError>("no dtype matches ", name_of_type(object));
  return tensor;
}

}  // namespace opdock::python
