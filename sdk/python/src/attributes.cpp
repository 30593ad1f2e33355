#include "attributes.hpp"

#include <nanobind/stl/optional.h>

#include <algorithm>
#include <array>
#include <opdock/ops/views.hpp>
#include <opdock/print.hpp>
#include <opdock/sparse.hpp>
#include <optional>

#include "call.hpp"
#include "dtypes.hpp"
#include "elements.hpp"
#include "long_calls.hpp"
#include "nested.hpp"
#include "numbers.hpp"
#include "sparse.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

template <auto Get>
PyGetSetDef property(const char* name, const char* doc) {
  const auto get = [](PyObject* self, void*) { return as_slot([&] { return Get(tensor_of(self)); }); };
  return {name, get, nullptr, doc, nullptr};
}

template <auto Get>
PyMethodDef query(const char* name, const char* doc) {
  const auto get = [](PyObject* self, PyObject*) { return as_slot([&] { return Get(tensor_of(self)); }); };
  return {name, get, METH_NOARGS, doc};
}

nb::object shape_of(const Tensor& self) { return tuple_of(self.shape()); }
nb::object element_type_of(const Tensor& self) { return dtype_object(self.dtype()); }
nb::object device_of(const Tensor& self) { return device_object(self.device()); }
nb::object rank_of(const Tensor& self) { return nb::int_(self.ndim()); }
nb::object count_of(const Tensor& self) { return nb::int_(self.numel()); }
nb::object is_row_major(const Tensor& self) { return nb::bool_(self.is_contiguous()); }
nb::object is_read_only(const Tensor& self) { return nb::bool_(self.is_read_only()); }
nb::object layout_of(const Tensor& self) { return decode(name_of(self.layout())); }
nb::object has_sparse_layout(const Tensor& self) { return nb::bool_(self.is_sparse()); }

nb::object count_stored(const Tensor& self) {
  if (self.is_sparse()) return nb::int_(self.nnz());
  PyErr_SetString(PyExc_AttributeError, "only a sparse tensor has 'nnz'; count_nonzero counts in a dense one");
  nb::raise_python_error();
}

nb::object address_of(const Tensor& self) {
  require_dense(self, "give one address");
  if (self.is_placeholder()) refuse_reading();
  return checked(PyLong_FromVoidPtr(self.raw_data()));
}

PyObject* real_of(PyObject* self, void* /*closure*/) {
  if (category(tensor_of(self).dtype()) != Category::complex) return Py_NewRef(self);
  return as_slot([&] { return wrap(real(tensor_of(self))); });
}

PyObject* imaginary_of(PyObject* self, void* /*closure*/) {
  return as_slot([&] { return wrap(imag(tensor_of(self))); });
}

/// `z.real += 1` ends by assigning the part that it has written.
template <getter Part>
int assign_part(PyObject* self, PyObject* value, void* closure) {
  return as_slot([&] {
    if (value == nullptr) fail<TypeError>("a tensor's parts cannot be deleted");
    return PyObject_SetItem(checked(Part(self, closure)).ptr(), Py_Ellipsis, value);
  });
}

nb::object with_reversed_dims(const Tensor& self) {
  if (self.is_sparse() && self.ndim() <= 2) return wrap(self).attr("transpose")(0, -1);
  Dims shape(self.shape());
  Dims strides(self.strides());
  std::ranges::reverse(shape);
  std::ranges::reverse(strides);
  return wrap(self.as_strided(shape, strides));
}

PyObject* represent(PyObject* self) {
  const Tensor& tensor = tensor_of(self);
  return as_slot([&] { return decode(run_for(tensor.device(), [&] { return to_string(tensor); })); });
}

}  // namespace

void add_attribute_slots(std::vector<PyType_Slot>& slots) {
  static std::array properties{
      property<shape_of>("shape", "The size of each dimension."),
      property<element_type_of>("dtype", "The type of the elements."),
      property<device_of>("device", "Where the elements live."),
      property<rank_of>("ndim", "The number of dimensions."),
      property<layout_of>("layout", "One of opdock.strided, opdock.sparse_csr and opdock.sparse_coo."),
      property<has_sparse_layout>("is_sparse", "Whether the layout is CSR or COO."),
      property<count_stored>("nnz", "The number of entries that a sparse tensor stores."),
      property<with_reversed_dims>("T", "A view with the dimensions in reverse order."),
      PyGetSetDef{"real", real_of, assign_part<real_of>, "A view of the real parts.", nullptr},
      PyGetSetDef{"imag", imaginary_of, assign_part<imaginary_of>, "A view of the imaginary parts of a complex tensor.",
                  nullptr},
      PyGetSetDef{},
  };
  static std::array methods{
      query<count_of>("numel", "The number of elements."),
      query<rank_of>("dim", "The number of dimensions."),
      query<is_row_major>("is_contiguous", "Whether the elements lie in row-major order with no gaps."),
      query<is_read_only>("is_read_only", "Whether ops refuse to write this tensor."),
      query<address_of>("data_ptr", "The address of the element at index (0, ..., 0)."),
      query<only_element>("item", "The only element, as a number."),
      query<to_list>("tolist", "The elements as nested lists of numbers."),
      PyMethodDef{},
  };
  slots.insert(slots.end(),
               {{Py_tp_getset, properties.data()}, {Py_tp_methods, methods.data()}, make_slot(Py_tp_repr, represent)});
}

void define_plain_methods() {
  using Dim = std::optional<std::int64_t>;
  define_method(
      "size", [](const Tensor& self, Dim dim) { return dim ? nb::int_(self.size(*dim)) : shape_of(self); },
      nb::arg("dim") = nb::none(), "The size of `dim`, or of every dimension.");
  define_method(
      "stride",
      [](const Tensor& self, Dim dim) {
        require_dense(self, "have strides");
        return dim ? nb::int_(self.stride(*dim)) : tuple_of(self.strides());
      },
      nb::arg("dim") = nb::none(), "The step along `dim`, or along every dimension, in elements.");
  define_method(
      "where",
      [](nb::handle self, nb::handle condition, nb::handle other) {
        static const Callee kWhere{Op("where").handle(), false};
        const std::array operands{condition.ptr(), self.ptr(), other.ptr()};
        return checked(call(kWhere, operands.data(), operands.size()));
      },
      nb::arg("condition"), nb::arg("other"), "This tensor's elements where `condition` holds, and else `other`'s.");
  define_method("__complex__",
                [](const Tensor& self) { return number_object(read_item(self).to<std::complex<double>>()); });
  define_method("__format__", [](const Tensor& self, const nb::str& format) {
    const bool as_number = self.ndim() == 0 && !self.device().is_meta() && has_values_now(self);
    if (!has_values_now(self) && nb::len(format) > 0) refuse_reading();
    return checked(PyObject_Format((as_number ? only_element(self) : nb::repr(wrap(self))).ptr(), format.ptr()));
  });
}

}  // namespace opdock::python
