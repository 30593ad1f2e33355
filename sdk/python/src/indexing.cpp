#include "indexing.hpp"

#include <array>
#include <opdock/op.hpp>
#include <span>

#include "elements.hpp"
#include "long_calls.hpp"
#include "nested.hpp"
#include "numbers.hpp"
#include "selection.hpp"
#include "small_picks.hpp"
#include "sparse.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

Tensor call_op(const Op& op, std::initializer_list<Value> args) {
  OpdockValue result{};
  call_sized(op.handle(), op.def(), args.begin(), &result);
  Tensor tensor = Tensor::adopt(result.as.tensor);
  issue_warnings();
  return tensor;
}

[[gnu::noinline]] Tensor read_by_arrays(const Tensor& input, std::span<const Tensor> arrays, std::int64_t dim) {
  static constinit const Op index("index");
  if (Tensor picked = arrays.size() == 1 && dim == 0 ? read_few(input, arrays[0]) : Tensor(); picked.defined()) {
    return picked;
  }
  return call_op(index, {input, arrays, dim});
}

[[gnu::noinline]] void write_by_arrays(const Tensor& input, std::span<const Tensor> arrays, std::int64_t dim,
                                       const Operand& values) {
  static constinit const Op index_put("index_put_");
  if (arrays.size() == 1 && dim == 0 && write_few(input, arrays[0], values)) return;
  const bool converts = values.is_tensor() && values.tensor().dtype() != input.dtype();
  const Tensor converted = converts ? contiguous_copy(values.tensor(), input.dtype(), input.device()) : Tensor();
  call_op(index_put, {input, arrays, converts ? Operand(converted) : values, false, dim});
}

/// The commonest key with an array, which needs no view.
bool is_lone_array(const Tensor& base, PyObject* key) {
  return is_tensor(key) && base.ndim() > 0 && tensor_of(key).ndim() > 0;
}

/// As in NumPy, a source may have more dimensions than its target if the extra ones have size 1.
Tensor without_leading_ones(const Tensor& source, int rank) {
  int extra = 0;
  while (source.ndim() - extra > rank && source.shape()[extra] == 1) ++extra;
  return extra == 0 ? source : source.as_strided(source.shape().subspan(extra), source.strides().subspan(extra));
}

[[gnu::flatten]] PyObject* get_item(PyObject* self, PyObject* key) {
  return as_slot([&] {
    const Tensor& base = tensor_of(self);
    require_dense(base, "be indexed");
    if (is_lone_array(base, key)) return wrap(read_by_arrays(base, {&tensor_of(key), 1}, 0));
    const Selection selection(base, key);
    if (!selection.has_arrays()) return wrap(selection.view());
    return wrap(read_by_arrays(selection.view(), selection.arrays(), selection.array_dim()));
  });
}

void write(const Tensor& base, PyObject* key, const Operand& values) {
  if (is_lone_array(base, key)) {
    write_by_arrays(base, {&tensor_of(key), 1}, 0, values);
    return;
  }
  const Selection selection(base, key);
  if (selection.has_arrays()) {
    write_by_arrays(selection.view(), selection.arrays(), selection.array_dim(), values);
  } else if (values.is_tensor()) {
    const Tensor target = selection.view();
    copy_into(target, without_leading_ones(values.tensor(), target.ndim()));
  } else if (!selection.is_element() || !write_element(base, selection.offset(), values.number())) {
    copy_into(selection.view(), values);
  }
}

int set_item(PyObject* self, PyObject* key, PyObject* object) {
  return as_slot([&] {
    if (object == nullptr) fail<TypeError>("a tensor's elements cannot be deleted");
    const Tensor& base = tensor_of(self);
    require_dense(base, "be indexed");
    if (is_tensor(object)) {
      write(base, key, tensor_of(object));
    } else if (Value number; read_plain_number(object, number) || read_number(object, number)) {
      write(base, key, Scalar(number));
    } else {
      write(base, key, as_tensor(object, base.dtype()));
    }
    return 0;
  });
}

Py_ssize_t length(PyObject* self) {
  return as_slot([&]() -> Py_ssize_t {
    if (tensor_of(self).ndim() == 0) fail<TypeError>("a 0-d tensor has no length and no items");
    return tensor_of(self).shape()[0];
  });
}

PyObject* get_row(PyObject* self, Py_ssize_t position) {
  const Py_ssize_t size = length(self);
  if (size < 0) return nullptr;
  // Each iteration ends here, so this error does without a C++ exception.
  if (position >= size) return PyErr_Format(PyExc_IndexError, "index %zd is out of range", position);
  return as_slot([&] { return wrap(Selection(tensor_of(self), position).view()); });
}

PyObject* iterate(PyObject* self) { return length(self) < 0 ? nullptr : PySeqIter_New(self); }

}  // namespace

void add_indexing_slots(std::vector<PyType_Slot>& slots) {
  slots.insert(slots.end(),
               {make_slot(Py_mp_subscript, get_item), make_slot(Py_mp_ass_subscript, set_item),
                make_slot(Py_sq_length, length), make_slot(Py_sq_item, get_row), make_slot(Py_tp_iter, iterate)});
}

}  // namespace opdock::python
