// Arrays through DLPack, and the choice of protocol.
#include <dlpack/dlpack.h>

#include <memory>
#include <opdock/accelerators.hpp>
#include <opdock/interop.hpp>
#include <optional>

#include "capturing.hpp"
#include "gil.hpp"
#include "importing.hpp"
#include "peers.hpp"
#include "sparse.hpp"
#include "stream_numbers.hpp"

namespace opdock::python {
namespace {

struct ManagedDeleter {
  void operator()(DLManagedTensorVersioned* managed) const {
    if (managed->deleter != nullptr) managed->deleter(managed);
  }
};
using Managed = std::unique_ptr<DLManagedTensorVersioned, ManagedDeleter>;

/// A tensor, and its producer's stream if our own has yet to be made to wait for that.
struct Offer {
  Managed managed;
  std::optional<void*> stream{};
};

Tensor adopt(Offer offer) {
  Managed& managed = offer.managed;
  if ((managed->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0) refuse_copy_in_capture("its library exports as a copy");
  Tensor tensor = offer.stream ? without_gil([&] { return from_dlpack(managed.get(), *offer.stream); })
                               : from_dlpack(managed.get());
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

/// `stream=`, with our current one, for a producer on a GPU. That then makes the stream wait for its own work.
nb::dict stream_keyword(nb::handle producer) {
  nb::dict keyword;
  if (!nb::hasattr(producer, "__dlpack_device__")) return keyword;
  const nb::object place = producer.attr("__dlpack_device__")();
  const auto number_at = [&](int index) { return nb::cast<std::int32_t>(nb::int_(nb::object(place[index]))); };
  const std::int32_t type = number_at(0);
  if (!has_stream_numbers(type)) return keyword;
  for (const Device device : devices()) {
    if (opdock_api->dlpack_device_type(device) != type || device.index != number_at(1)) continue;
    keyword["stream"] = number_of_stream(type, current_stream(device).handle);
    break;
  }
  return keyword;
}

Managed ask_for_capsule(nb::handle producer) {
  const nb::object method = producer.attr("__dlpack__");
  const nb::dict stream = stream_keyword(producer);
  try {
    Managed managed =
        open_capsule(method(nb::arg("max_version") = nb::make_tuple(DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION),
                            nb::arg("copy") = nb::none(), **stream));
    if ((managed->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0) managed->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
    return managed;
  } catch (const nb::python_error& error) {
    // This is how a producer from before DLPack 1.0 answers.
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return open_capsule(method(**stream));
}

bool is_sparse_in_torch(nb::handle tensor) {
  const nb::object layout = tensor.attr("layout");
  return std::string_view(nb::repr(layout).c_str()).starts_with("torch.sparse");
}

/// DLPack 1.3's table of C functions spares a call to `__dlpack__`, which PyTorch writes in Python. For a sparse tensor
/// the offer is empty.
Offer exchange_with_torch(nb::handle tensor) {
  static const auto* const api = static_cast<const DLPackExchangeAPI*>(PyCapsule_GetPointer(
      nb::getattr(tensor.type(), "__dlpack_c_exchange_api__", nb::none()).ptr(), "dlpack_exchange_api"));
  if (api == nullptr || api->header.version.major != DLPACK_MAJOR_VERSION) {
    PyErr_Clear();
    return is_sparse_in_torch(tensor) ? Offer{} : Offer{ask_for_capsule(tensor.attr("detach")())};
  }
  DLManagedTensorVersioned* managed = nullptr;
  if (api->managed_tensor_from_py_object_no_sync(tensor.ptr(), &managed) != 0) {
    const nb::python_error cause;
    if (is_sparse_in_torch(tensor)) return {};
    const nb::str text(cause.value());
    const std::string_view lines = text.c_str();
    fail<TypeError>("this PyTorch tensor cannot be shared: ", lines.substr(0, lines.find('\n')));
  }
  Offer offer{Managed(managed)};
  if (const DLDevice device = managed->dl_tensor.device; has_stream_numbers(device.device_type)) {
    void* stream = nullptr;
    if (api->current_work_stream(device.device_type, device.device_id, &stream) != 0) throw nb::python_error();
    offer.stream = stream;
  }
  return offer;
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

  Offer offer = exchange_with_torch(tensor);
  const Managed& managed = offer.managed;
  if (managed == nullptr) return import_sparse(tensor);
  if (has_no_memory(tensor, managed->dl_tensor)) {
    fail<TypeError>("this ", name_of_type(tensor), " of PyTorch has no memory of its own to share");
  }
  const bool is_complex = managed->dl_tensor.dtype.code == kDLComplex;
  const bool is_lazy = asks(tensor, is_neg) || (is_complex && asks(tensor, is_conj));
  if (is_lazy) refuse_copy_in_capture("PyTorch has yet to conjugate or negate");
  if (is_lazy) offer = exchange_with_torch(tensor.attr("resolve_conj")().attr("resolve_neg")());
  // Autograd would not learn of a write.
  if (is_lazy || nb::getattr(tensor, requires_grad).is(Py_True)) managed->flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  return adopt(std::move(offer));
}

}  // namespace

Tensor import_capsule(nb::handle capsule) { return adopt({open_capsule(capsule)}); }

Tensor import_array(nb::handle object) {
  const bool has_buffer = PyObject_CheckBuffer(object.ptr()) != 0;
  if (has_buffer && numpy_array.has_instance(object)) return import_numpy(object);
  if (has_buffer && numpy_scalar.has_instance(object)) return import_numpy_scalar(object);
  if (torch_tensor.has_instance(object)) return import_torch(object);
  if (nb::hasattr(object.type(), "__dlpack__")) return adopt({ask_for_capsule(object)});
  if (scipy_sparse_array.has_instance(object) || scipy_sparse_matrix.has_instance(object)) return import_sparse(object);
  return has_buffer ? import_buffer(object) : Tensor();
}

}  // namespace opdock::python
