#include "exporting.hpp"

#include <dlpack/dlpack.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <opdock/accelerators.hpp>
#include <opdock/interop.hpp>
#include <optional>
#include <string_view>
#include <utility>

#include "long_calls.hpp"
#include "sparse.hpp"
#include "stream_numbers.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using IntPair = std::pair<int, int>;
constexpr IntPair kCpuDevice{kDLCPU, 0};

template <class Content>
constexpr const char* kCapsuleName = std::is_same_v<Content, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

/// A consumer renames the capsule when it takes over the content.
template <class Content>
nb::object make_capsule(Content* content) {
  PyObject* capsule = PyCapsule_New(content, kCapsuleName<Content>, [](PyObject* self) {
    if (PyCapsule_IsValid(self, kCapsuleName<Content>) == 0) return;
    auto* unused = static_cast<Content*>(PyCapsule_GetPointer(self, kCapsuleName<Content>));
    const bool is_on_cpu = unused->dl_tensor.device.device_type == kDLCPU;
    is_on_cpu ? unused->deleter(unused) : without_gil([&] { unused->deleter(unused); });
  });
  if (capsule == nullptr) content->deleter(content);
  return checked(capsule);
}

DLManagedTensor* without_version(DLManagedTensorVersioned* managed) {
  const auto delete_both = [](DLManagedTensor* self) {
    auto* inner = static_cast<DLManagedTensorVersioned*>(self->manager_ctx);
    inner->deleter(inner);
    delete self;
  };
  return new DLManagedTensor{.dl_tensor = managed->dl_tensor, .manager_ctx = managed, .deleter = delete_both};
}

/// PyTorch aborts the process on a negative stride and ignores the read-only flag. The protocol gives a consumer no way
/// to say so, which leaves looking at who is calling.
bool is_called_by_torch() {
  PyObject* globals = PyEval_GetGlobals();
  PyObject* module = globals != nullptr ? PyDict_GetItemString(globals, "__name__") : nullptr;
  return module != nullptr && std::string_view(nb::str(module).c_str()).starts_with("torch.");
}

/// Why this consumer cannot share the tensor; null if it can. A capsule that a program asks for itself may go on to
/// PyTorch, so negative strides are only for a consumer that passes `copy`, as NumPy always does.
const char* obstacle_to_sharing(const Tensor& tensor, bool versioned, bool passes_copy) {
  if (std::ranges::any_of(tensor.strides(), [](std::int64_t stride) { return stride < 0; })) {
    if (!versioned || !passes_copy || is_called_by_torch()) return "this consumer cannot take negative strides";
  }
  if (tensor.is_read_only() && (!versioned || is_called_by_torch())) {
    return "this consumer cannot keep a tensor read-only";
  }
  return nullptr;
}

/// What DLPack calls a device, if it can share that device's memory.
std::optional<IntPair> dlpack_device(Device device) {
  const std::int32_t type = opdock_api->dlpack_device_type(device);
  return type != 0 ? std::optional(IntPair{type, device.index}) : std::nullopt;
}

/// The stream that must wait for the tensor's pending work. With none, the export itself waits.
std::optional<void*> consumer_stream(Device device, nb::handle stream) {
  const std::int32_t type = opdock_api->dlpack_device_type(device);
  if (!has_stream_numbers(type)) return std::nullopt;
  if (stream.is_none()) return nullptr;
  std::intptr_t number = 0;
  if (!PyLong_CheckExact(stream.ptr()) || !nb::try_cast(stream, number)) {
    fail<TypeError>("'stream' must be None or a stream's number, got ", name_of_type(stream));
  }
  if (number == -1) return current_stream(device).handle;  // The consumer sees to the order itself.
  if (number == 0 && type == kDLCUDA) fail<ValueError>("'stream' cannot be 0 on CUDA, whose default stream is 1");
  return handle_of_stream(type, number);
}

nb::object to_capsule(const Tensor& tensor, nb::handle stream, std::optional<IntPair> max_version,
                      std::optional<IntPair> wanted, nb::handle copy_given) {
  require_values(tensor);
  const Device device = wanted == kCpuDevice ? kCpu : tensor.device();
  if (device.is_cpu() && !stream.is_none() && !stream.equal(nb::int_(-1))) {
    fail<ValueError>("'stream' must be None on the CPU");
  }
  if (const std::optional<IntPair> own = dlpack_device(device); !own || wanted.value_or(*own) != *own) {
    const char* where = own ? "that device" : "a consumer; move it with .to('cpu')";
    throw nb::buffer_error(to_text("a tensor on ", device, " cannot be exported to ", where).c_str());
  }
  const std::optional<void*> consumer = consumer_stream(device, stream);
  const bool versioned = max_version && max_version->first >= DLPACK_MAJOR_VERSION;
  const bool passes_copy = !copy_given.is(Py_Ellipsis);
  std::optional<bool> copy;
  if (passes_copy && !copy_given.is_none()) copy = static_cast<bool>(nb::bool_(copy_given));
  const char* obstacle =
      device == tensor.device() ? obstacle_to_sharing(tensor, versioned, passes_copy) : "the tensor is not on the CPU";
  if (obstacle != nullptr && copy == false) throw nb::buffer_error(to_text("a copy is needed: ", obstacle).c_str());

  const bool copies = obstacle != nullptr || copy == true;
  const Tensor exported = copies ? contiguous_copy(tensor, tensor.dtype(), device) : tensor;
  DLManagedTensorVersioned* managed =
      run_for(device, [&] { return consumer ? to_dlpack(exported, *consumer) : to_dlpack(exported); });
  if (copies) managed->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return versioned ? make_capsule(managed) : make_capsule(without_version(managed));
}

nb::object to_numpy(const Tensor& tensor) {
  require_dense(tensor, "be a NumPy array");
  require_values(tensor);
  if (tensor.dtype() == DType::bfloat16) fail<TypeError>("NumPy has no bfloat16; convert with .to(opdock.float32)");
  if (!tensor.device().is_cpu()) fail<TypeError>("the tensor is on ", tensor.device(), "; move it with .to('cpu')");
  static constinit PyObject* from_dlpack = nullptr;
  if (from_dlpack == nullptr) from_dlpack = nb::getattr(nb::module_::import_("numpy"), "from_dlpack").release().ptr();
  return checked(PyObject_CallOneArg(from_dlpack, wrap(tensor).ptr()));
}

}  // namespace

void define_export_methods() {
  using nb::literals::operator""_a;
  define_method("__dlpack__", to_capsule, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
                "dl_device"_a = nb::none(), "copy"_a.none() = nb::ellipsis());
  define_method("__dlpack_device__", [](const Tensor& self) {
    return dlpack_device(self.device()).value_or(IntPair{kDLExtDev, self.device().index});
  });
  define_method("numpy", to_numpy, "A NumPy array that shares this tensor's memory.");
  define_method(
      "__array__",
      [](const Tensor& self, nb::handle dtype, nb::handle copy) {
        if (dtype.is_none() && !copy.is(Py_True)) return to_numpy(self);
        return nb::module_::import_("numpy").attr("asarray")(to_numpy(self), dtype, "copy"_a = copy);
      },
      "dtype"_a = nb::none(), "copy"_a = nb::none());
}

}  // namespace opdock::python
