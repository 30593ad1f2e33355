#include "operators.hpp"

#include <array>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/views.hpp>

#include "call.hpp"
#include "elements.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using Slots = std::vector<PyType_Slot>;

template <int Slot>
constinit Callee callee_of{};

constinit std::array<Callee, Py_GE + 1> comparisons{};

Callee find(const char* name, bool in_place = false) { return {Op(name).handle(), in_place}; }

template <int Slot>
void add_unary(Slots& slots, const char* op) {
  callee_of<Slot> = find(op);
  slots.push_back(make_slot(Slot, +[](PyObject* self) { return call(callee_of<Slot>, &self, 1); }));
}

template <int Slot>
PyObject* binary(PyObject* left, PyObject* right) {
  return call_operator(callee_of<Slot>, left, right);
}

template <int Slot>
PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return modulus == Py_None ? binary<Slot>(base, exponent) : Py_NewRef(Py_NotImplemented);
}

template <int Slot>
void add_binary(Slots& slots, const char* op, bool in_place = false) {
  callee_of<Slot> = find(op, in_place);
  const bool is_power = Slot == Py_nb_power || Slot == Py_nb_inplace_power;
  slots.push_back(is_power ? make_slot(Slot, power<Slot>) : make_slot(Slot, binary<Slot>));
}

template <int Slot, int InPlaceSlot>
void add_arithmetic(Slots& slots, const char* op) {
  add_binary<Slot>(slots, op);
  add_binary<InPlaceSlot>(slots, op, true);
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  return call_operator(comparisons[relation], self, other);
}

nb::object only_number(PyObject* self) {
  const Tensor& tensor = tensor_of(self);
  if (tensor.numel() != 1) {
    fail<ValueError>("only a tensor of one element is a number or a truth value; this has the shape ", tensor.shape());
  }
  return only_element(tensor);
}

template <PyObject* (*Convert)(PyObject*)>
PyObject* convert_number(PyObject* self) {
  return as_slot([&] { return checked(Convert(only_number(self).ptr())); });
}

PyObject* to_index(PyObject* self) {
  return as_slot([&] {
    const Tensor& tensor = tensor_of(self);
    if (tensor.ndim() != 0 || category(tensor.dtype()) != Category::integer) {
      fail<TypeError>("only a 0-d tensor of integers is an index; this is ", tensor.dtype(), " of shape ",
                      tensor.shape());
    }
    return only_element(tensor);
  });
}

int is_true(PyObject* self) {
  return as_slot([&] { return PyObject_IsTrue(only_number(self).ptr()); });
}

int contains(PyObject* self, PyObject* wanted) {
  return as_slot([&] {
    const nb::object matches = checked(compare(self, wanted, Py_EQ));
    return is_tensor(matches) ? is_true(matches.attr("sum")().ptr()) : 0;
  });
}

}  // namespace

void add_operator_slots(Slots& slots) {
  add_arithmetic<Py_nb_add, Py_nb_inplace_add>(slots, "add");
  add_arithmetic<Py_nb_subtract, Py_nb_inplace_subtract>(slots, "sub");
  add_arithmetic<Py_nb_multiply, Py_nb_inplace_multiply>(slots, "mul");
  add_arithmetic<Py_nb_true_divide, Py_nb_inplace_true_divide>(slots, "div");
  add_arithmetic<Py_nb_floor_divide, Py_nb_inplace_floor_divide>(slots, "floor_divide");
  add_arithmetic<Py_nb_remainder, Py_nb_inplace_remainder>(slots, "remainder");
  add_arithmetic<Py_nb_power, Py_nb_inplace_power>(slots, "pow");
  add_arithmetic<Py_nb_and, Py_nb_inplace_and>(slots, "bitwise_and");
  add_arithmetic<Py_nb_or, Py_nb_inplace_or>(slots, "bitwise_or");
  add_arithmetic<Py_nb_xor, Py_nb_inplace_xor>(slots, "bitwise_xor");
  add_binary<Py_nb_matrix_multiply>(slots, "matmul");
  add_unary<Py_nb_negative>(slots, "neg");
  add_unary<Py_nb_absolute>(slots, "abs");
  add_unary<Py_nb_invert>(slots, "bitwise_not");

  comparisons = {find("lt"), find("le"), find("eq"), find("ne"), find("gt"), find("ge")};
  slots.insert(slots.end(), {make_slot(Py_tp_richcompare, compare), make_slot(Py_tp_hash, PyBaseObject_Type.tp_hash),
                             make_slot(Py_nb_positive, PyObject_SelfIter), make_slot(Py_nb_bool, is_true),
                             make_slot(Py_nb_int, convert_number<PyNumber_Long>),
                             make_slot(Py_nb_float, convert_number<PyNumber_Float>), make_slot(Py_nb_index, to_index),
                             make_slot(Py_sq_contains, contains)});
}

}  // namespace opdock::python
