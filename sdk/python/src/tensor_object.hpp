// opdock.Tensor. Every call makes and frees one, so it is a bare C type: a pointer, with no dict and no cycle
// collection.
#pragma once

#include <array>
#include <opdock/tensor.hpp>
#include <vector>

#include "errors.hpp"

namespace opdock::python {

struct TensorObject {
  PyObject header;
  OpdockTensor* handle;
  PyObject* weak_references;
};

inline constinit PyTypeObject* tensor_type = nullptr;

inline bool is_tensor(nb::handle object) { return Py_IS_TYPE(object.ptr(), tensor_type); }

/// `object` must be an opdock.Tensor, and outlive the result.
inline const Tensor& tensor_of(nb::handle object) {
  return Tensor::borrow(reinterpret_cast<TensorObject*>(object.ptr())->handle);
}

/// Freed objects, kept for the next results. The GIL guards them.
inline constinit std::array<TensorObject*, 64> spares{};
inline constinit std::size_t spare_count = 0;

inline nb::object wrap(Tensor tensor) {
  auto* object =
      spare_count > 0 ? spares[--spare_count] : static_cast<TensorObject*>(PyObject_Malloc(sizeof(TensorObject)));
  if (object == nullptr) throw std::bad_alloc();
  object->handle = tensor.release();
  object->weak_references = nullptr;
  return nb::steal(PyObject_Init(&object->header, tensor_type));
}

/// For a result that may be the tensor of `argument`, an opdock.Tensor, which is then returned itself.
inline nb::object wrap_unless_same(Tensor tensor, PyObject* argument) {
  return tensor.handle() == tensor_of(argument).handle() ? nb::borrow(argument) : wrap(std::move(tensor));
}

/// Makes the type from the slots that give it its behaviour.
void define_tensor_type(nb::module_& module, std::vector<PyType_Slot> slots);

template <class Function>
PyType_Slot make_slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

template <class Function, class... Extras>
void define_method(const char* name, Function function, const Extras&... extras) {
  nb::cpp_function_def(function, nb::scope(nb::handle(tensor_type)), nb::name(name), nb::is_method(), extras...);
}

}  // namespace opdock::python

template <>
struct nanobind::detail::type_caster<opdock::Tensor> {
  NB_TYPE_CASTER(opdock::Tensor, const_name("opdock.Tensor"))

  bool from_python(handle object, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (opdock::python::is_tensor(object)) value = opdock::python::tensor_of(object);
    return value.defined();
  }
  static handle from_cpp(opdock::Tensor tensor, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return opdock::python::as_slot([&] { return opdock::python::wrap(std::move(tensor)); });
  }
};
