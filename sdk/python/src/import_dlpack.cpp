// Arrays through DLPack, and the choice of protocol.
#include <dlpack/dlpack.h>

#include <memory>
#include <opdock/interop.hpp>

#include "importing.hpp"
#include "peers.hpp"

namespace opdock::python {
namespace {

struct ManagedDeleter {
  void operator()(DLManagedTensorVersioned* managed) const {
    if (managed->deleter != nullptr) managed->deleter(managed);
  }
};
using Managed = std::unique_ptr<DLManagedTensorVersioned, ManagedDeleter>;

Tensor adopt(Managed managed) {
  Tensor tensor = from_dlpack(managed.get());
  std::ignore = managed.release();
  return tensor;
}

Managed with_version(DLManagedTensor* legacy) {
  const auto delete_both = [](DLManagedTensorVersioned* self) {
    auto* inner = static_cast<DLManagedTensor*>(self->manager_ctx);
    if (inner->deleter != nullptr) inner->deleter(inner);
    delete self;
  };
  return Managed(new DLManagedTensorVersioned{.version = {.major = DLPACK_MAJOR_VERSION, .minor = 0},
                                              .manager_ctx = legacy,
                                              .deleter = delete_both,
                                              .flags = 0,
                                              .dl_tensor = legacy->dl_tensor});
}

template <class Content>
Content* consume(nb::handle capsule, const char* name, const char* used_name) {
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  void* content = PyCapsule_GetPointer(capsule.ptr(), name);
  PyCapsule_SetName(capsule.ptr(), used_name);
  return static_cast<Content*>(content);
}

Managed open_capsule(nb::handle capsule) {
  if (auto* managed = consume<DLManagedTensorVersioned>(capsule, "dltensor_versioned", "used_dltensor_versioned")) {
    return Managed(managed);
  }
  if (auto* legacy = consume<DLManagedTensor>(capsule, "dltensor", "used_dltensor")) return with_version(legacy);
  fail<ValueError>("this is no DLPack capsule, or one that has been used");
}

Managed ask_for_capsule(nb::handle producer) {
  const nb::object method = producer.attr("__dlpack__");
  try {
    Managed managed =
        open_capsule(method(nb::arg("max_version") = nb::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION),
                            nb::arg("copy") = nb::none()));
    if ((managed->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0) managed->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
    return managed;
  } catch (const nb::python_error& error) {
    // This is how a producer from before DLPack 1.0 answers.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return open_capsule(method());
}

/// DLPack 1.3's table of C functions spares a call to `__dlpack__`, which PyTorch writes in Python.
Managed exchange_with_torch(nb::handle tensor) {
  static const auto* const api = static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(
      nb::getattr(tensor.type(), "__dlpack_c_exchange_api__", nb::none()).ptr(), "dlpack_exchange_api"));
  if (api == nullptr || api->header.version.major != DLPACK_MAJOR_VERSION) {
    PyErr_Clear();
    return ask_for_capsule(tensor.attr("detach")());
  }
  DLManagedTensorVersioned* managed = nullptr;
  if (api->managed_tensor_from_py_object_no_sync(tensor.ptr(), &managed) != 0) {
    const nb::python_error cause;
    const nb::str text(cause.value());
    const std::string_view lines = text.c_str();
    fail<TypeError>("this PyTorch tensor cannot be shared: ", lines.substr(0, lines.find('\n')));
  }
  return Managed(managed);
}

bool asks(nb::handle object, PyObject* method) {
  return checked(PyObject_CallMethodNoArgs(object.ptr(), method)).is(Py_True);
}

/// For a fake tensor or a wrapper of others, PyTorch hands out the null address plus the tensor's offset.
bool has_no_memory(nb::handle tensor, const DLTensor& view) {
  // Real memory nearly always lies above any offset, which spares the calls.
  constexpr std::uintptr_t kLargestOffset = std::uintptr_t{1} << 44;
  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  return address < kLargestOffset && nb::cast<std::int64_t>(tensor.attr("numel")()) > 0 &&
         address == nb::cast<std::uintptr_t>(tensor.attr("storage_offset")()) * (view.dtype.bits / 8);
}

/// DLPack describes memory alone, and says nothing of a conjugation or negation that PyTorch has put off.
Tensor import_torch(nb::handle tensor) {
  static PyObject* const is_neg = PyUnicode_InternFromString("is_neg");
  static PyObject* const is_conj = PyUnicode_InternFromString("is_conj");
  static PyObject* const requires_grad = PyUnicode_InternFromString("requires_grad");

  Managed managed = exchange_with_torch(tensor);
  if (has_no_memory(tensor, managed->dl_tensor)) {
    fail<TypeError>("this ", name_of_type(tensor), " of PyTorch has no memory of its own to share");
  }
  const bool is_complex = managed->dl_tensor.dtype.code == kDLComplex;
  const bool is_lazy = asks(tensor, is_neg) || (is_complex && asks(tensor, is_conj));
  if (is_lazy) managed = exchange_with_torch(tensor.attr("resolve_conj")().attr("resolve_neg")());
  // Autograd would not learn of a write.
  if (is_lazy || nb::getattr(tensor, requires_grad).is(Py_True)) managed->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  return adopt(std::move(managed));
}

}  // namespace

Tensor import_capsule(nb::handle capsule) { return adopt(open_capsule(capsule)); }

Tensor import_array(nb::handle object) {
  const bool has_buffer = PyObject_CheckBuffer(object.ptr()) != 0;
  if (has_buffer && numpy_array.has_instance(object)) return import_numpy(object);
  if (has_buffer && numpy_scalar.has_instance(object)) return import_numpy_scalar(object);
  if (torch_tensor.has_instance(object)) return import_torch(object);
  if (nb::hasattr(object.type(), "__dlpack__")) return adopt(ask_for_capsule(object));
  return has_buffer ? import_buffer(object) : Tensor();
}

}  // namespace opdock::python
