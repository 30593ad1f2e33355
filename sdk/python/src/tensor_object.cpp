#include "tensor_object.hpp"

#include <array>
#include <cstddef>

#include "gil.hpp"

namespace opdock::python {
namespace {

void deallocate(PyObject* self) {
  auto* object = reinterpret_cast<TensorObject*>(self);
  if (object->weak_references != nullptr) PyObject_ClearWeakRefs(self);
  drop(object->handle);
  if (spare_count < spares.size()) {
    spares[spare_count++] = object;
  } else {
    PyObject_Free(self);
  }
  Py_DECREF(tensor_type);
}

}  // namespace

void define_tensor_type(nb::module_& module, std::vector<PyType_Slot> slots) {
  static std::array<PyMemberDef, 2> members{
      {{"__weaklistoffset__", Py_T_PYSSIZET, offsetof(TensorObject, weak_references), Py_READONLY, nullptr}}};
  static char doc[] = "A strided view of memory on a device. Make one with `tensor`, `from_dlpack` or any op.";
  slots.insert(slots.end(),
               {make_slot(Py_tp_dealloc, deallocate), {Py_tp_members, members.data()}, {Py_tp_doc, doc}, {}});
  PyType_Spec spec{.name = "opdock.Tensor",
                   .basicsize = sizeof(TensorObject),
                   .itemsize = 0,
                   .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   .slots = slots.data()};
  tensor_type = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
  module.attr("Tensor") = nb::handle(tensor_type);
}

}  // namespace opdock::python
