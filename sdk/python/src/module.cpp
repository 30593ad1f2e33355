// The extension module, put together from its parts.
#include "accelerators.hpp"
#include "attributes.hpp"
#include "caches.hpp"
#include "dtypes.hpp"
#include "exporting.hpp"
#include "generators.hpp"
#include "importing.hpp"
#include "indexing.hpp"
#include "nested.hpp"
#include "op_object.hpp"
#include "operators.hpp"
#include "pickling.hpp"
#include "plans.hpp"
#include "runtime.hpp"
#include "sparse.hpp"
#include "tensor_object.hpp"
#include "tracing.hpp"
#include "ufuncs.hpp"

namespace opdock::python {
namespace {

using nb::literals::operator""_a;

template <class T>
std::optional<T> unless_none(nb::handle object, T (*convert)(nb::handle)) {
  return object.is_none() ? std::nullopt : std::optional(convert(object));
}

Tensor copy_from(nb::handle data, nb::handle dtype, nb::handle device) {
  return make_tensor(data, unless_none(dtype, to_dtype), unless_none(device, to_device));
}

Tensor share_with(nb::handle source) {
  if (is_tensor(source)) return tensor_of(source);
  Tensor shared = PyCapsule_CheckExact(source.ptr()) ? import_capsule(source) : import_array(source);
  if (!shared.defined()) fail<TypeError>("from_dlpack: expected an array or a capsule, got ", name_of_type(source));
  if (shared.is_sparse()) fail<TypeError>("from_dlpack: DLPack has no sparse tensors; use from_sparse");
  return shared;
}

void define_tensor(nb::module_& module) {
  std::vector<PyType_Slot> slots;
  add_attribute_slots(slots);
  add_indexing_slots(slots);
  add_operator_slots(slots);
  define_tensor_type(module, std::move(slots));
  define_plain_methods();
  define_pickling(module);
  define_export_methods();
  define_array_ufunc();
  define_sparse(module);

  module.def("tensor", copy_from, "data"_a.none(), "dtype"_a = nb::none(), "device"_a = nb::none(),
             "A new tensor with a copy of `data`: a number, an array, or nested sequences of those.");
  module.def("from_dlpack", share_with, "source"_a.none(),
             "A tensor that shares the memory of an array or a DLPack capsule.");
}

}  // namespace
}  // namespace opdock::python

NB_MODULE(_core, module) {
  using namespace opdock::python;
  // The dtypes and the types are meant to last as long as the process.
  nb::set_leak_warnings(false);
  route_errors_and_warnings();
  define_dtypes_and_devices(module);
  define_generators(module);
  define_tensor(module);
  define_ops(module);
  define_runtime(module);
  define_accelerators(module);
  define_caches(module);
  define_plans(module);
  define_tracing(module);
}
