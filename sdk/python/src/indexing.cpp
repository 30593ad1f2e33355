#include "indexing.hpp"

#include <algorithm>
#include <span>

#include "elements.hpp"
#include "long_calls.hpp"
#include "nested.hpp"
#include "numbers.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

[[gnu::noinline]] std::int64_t to_position(PyObject* index) {
  // PyTorch lets any tensor of one element pass for an integer, though as an index it may mean something else.
  const bool is_array = !PyLong_Check(index) && nb::hasattr(index, "ndim");
  const bool is_mask = is_array && std::string_view(nb::str(nb::getattr(index, "dtype")).c_str()).ends_with("bool");
  if (PyBool_Check(index) || PyIndex_Check(index) == 0 || is_mask ||
      (is_array && !nb::getattr(index, "ndim").equal(nb::int_(0)))) {
    fail<TypeError>("an index must be an integer, a slice, None or ..., got ", name_of_type(index));
  }
  const Py_ssize_t position = PyNumber_AsSsize_t(index, PyExc_IndexError);
  if (position == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return position;
}

/// The part of a tensor that an index picks, worked out from the first dimension to the last.
class Selection {
 public:
  Selection(const Tensor& base, PyObject* key) : base_(base) {
    apply(PyTuple_Check(key) ? items_of(key) : std::span<PyObject* const>(&key, 1));
    keep(base_.ndim() - dim_);
  }
  Selection(const Tensor& base, std::int64_t row) : base_(base) {
    pick(row);
    keep(base_.ndim() - dim_);
  }

  Tensor view() const { return base_.as_strided(shape_, strides_, offset_); }

  void fill(const Scalar& number) const {
    if (!shape_.empty() || !write_element(base_, offset_, number)) copy_into(view(), number);
  }

 private:
  void apply(std::span<PyObject* const> indices) {
    const auto ellipses = std::ranges::count(indices, Py_Ellipsis);
    const auto consumed = std::ssize(indices) - ellipses - std::ranges::count(indices, Py_None);
    if (ellipses > 1) fail<IndexError>("an index can have only one ellipsis");
    if (consumed > base_.ndim()) fail<IndexError>("too many indices for the shape ", base_.shape(), ": ", consumed);
    for (PyObject* index : indices) {
      if (std::int64_t position = 0; read_small_integer(index, position)) {
        pick(position);
      } else if (PySlice_Check(index)) {
        slice(index);
      } else if (index == Py_None) {
        insert();
      } else if (index == Py_Ellipsis) {
        keep(base_.ndim() - consumed);
      } else {
        pick(to_position(index));
      }
    }
  }

  void keep(std::int64_t count) {
    for (; count > 0; --count, ++dim_) append(base_.shape()[dim_], base_.strides()[dim_]);
  }

  void insert() { append(1, dim_ < base_.ndim() ? base_.shape()[dim_] * base_.strides()[dim_] : 1); }

  void pick(std::int64_t position) {
    const std::int64_t size = base_.shape()[dim_];
    if (position < -size || position >= size) {
      fail<IndexError>("index ", position, " is out of range for dimension ", dim_, " of size ", size);
    }
    offset_ += (position < 0 ? position + size : position) * base_.strides()[dim_++];
  }

  void slice(PyObject* range) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(range, &start, &stop, &step) != 0) nb::raise_python_error();
    const Py_ssize_t length = PySlice_AdjustIndices(base_.shape()[dim_], &start, &stop, step);
    const std::int64_t stride = base_.strides()[dim_++];
    offset_ += start * stride;
    // A step that is never taken may be large enough to overflow.
    append(length, length > 1 ? stride * step : stride);
  }

  void append(std::int64_t size, std::int64_t stride) {
    shape_.push_back(size);
    strides_.push_back(stride);
  }

  const Tensor& base_;
  int dim_ = 0;
  Dims shape_;
  Dims strides_;
  std::int64_t offset_ = 0;
};

/// As in NumPy, a source may have more dimensions than its target if the extra ones have size 1.
Tensor without_leading_ones(const Tensor& source, int rank) {
  int extra = 0;
  while (source.ndim() - extra > rank && source.shape()[extra] == 1) ++extra;
  return extra == 0 ? source : source.as_strided(source.shape().subspan(extra), source.strides().subspan(extra));
}

[[gnu::flatten]] PyObject* get_item(PyObject* self, PyObject* key) {
  return as_slot([&] { return wrap(Selection(tensor_of(self), key).view()); });
}

int set_item(PyObject* self, PyObject* key, PyObject* object) {
  return as_slot([&] {
    if (object == nullptr) fail<TypeError>("a tensor's elements cannot be deleted");
    const Selection selection(tensor_of(self), key);
    if (Value number; !is_tensor(object) && (read_plain_number(object, number) || read_number(object, number))) {
      selection.fill(Scalar(number));
    } else {
      const Tensor target = selection.view();
      copy_into(target, without_leading_ones(as_tensor(object, target.dtype()), target.ndim()));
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
