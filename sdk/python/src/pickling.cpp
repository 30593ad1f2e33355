#include "pickling.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "dtypes.hpp"
#include "long_calls.hpp"
#include "numbers.hpp"
#include "sparse.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

/// The arguments of `restore_tensor`.
nb::tuple pickled_state(const Tensor& self) {
  nb::object elements = nb::bytes("");
  if (!self.device().is_meta()) {
    const Tensor plain = readable_as(self, self.dtype());
    elements = checked(
        PyBytes_FromStringAndSize(static_cast<const char*>(plain.raw_data()), plain.numel() * size_of(plain.dtype())));
  }
  return nb::make_tuple(elements, tuple_of(self.shape()), dtype_object(self.dtype()), device_object(self.device()));
}

Tensor restore_tensor(nb::handle state) {
  const auto elements = nb::cast<nb::bytes>(state[0]);
  Dims shape;
  for (const nb::handle size : nb::tuple(state[1])) shape.push_back(nb::cast<std::int64_t>(size));
  const DType dtype = to_dtype(nb::object(state[2]));
  const Device device = to_device(nb::object(state[3]));
  Tensor described = Tensor::allocate(shape, dtype, kMeta);
  if (device.is_meta()) return described;
  if (std::cmp_not_equal(elements.size(), described.numel() * size_of(dtype))) {
    fail<ValueError>(elements.size(), " bytes are no ", dtype, " tensor of shape ", IntSpan(shape));
  }
  const Tensor plain = Tensor::allocate(shape, dtype);
  std::memcpy(plain.raw_data(), elements.data(), elements.size());
  return device.is_cpu() ? plain : contiguous_copy(plain, dtype, device);
}

}  // namespace

void define_pickling(nb::module_& module) {
  const auto copy = [](const Tensor& self) { return owned_copy(self, self.dtype(), self.device()); };
  define_method("__copy__", copy);
  define_method("__deepcopy__", [copy](const Tensor& self, nb::handle /*memo*/) { return copy(self); });
  // Pickle cannot name a function of nanobind's.
  static std::array<PyMethodDef, 2> functions{
      {{"restore_tensor",
        [](PyObject*, PyObject* state) { return as_slot([&] { return wrap(restore_tensor(state)); }); }, METH_VARARGS,
        nullptr}}};
  if (PyModule_AddFunctions(module.ptr(), functions.data()) != 0) nb::raise_python_error();
  define_method("__reduce__", [](const Tensor& self) -> nb::object {
    if (self.is_sparse()) return sparse_function("reduce")(wrap(self));
    return nb::make_tuple(nb::module_::import_("opdock._core").attr("restore_tensor"), pickled_state(self));
  });
}

}  // namespace opdock::python
