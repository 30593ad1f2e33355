#include "selection.hpp"

#include "importing.hpp"
#include "nested.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

[[noreturn]] void refuse_item(std::string_view what) {
  fail<TypeError>("an index must be an integer, a slice, None, ..., or an array of integers or bools, got ", what);
}

Tensor array_in(PyObject* object) {
  if (is_tensor(object)) return tensor_of(object);
  if (PyUnicode_Check(object) || PyBytes_Check(object)) refuse_item(name_of_type(object));
  if (!is_list_or_tuple(object)) {
    if (Tensor array = import_array(object); array.defined()) return array;
    if (PySequence_Check(object) == 0) refuse_item(name_of_type(object));
  }
  Tensor made = as_tensor(object, std::nullopt);
  return made.numel() > 0 || made.dtype() == DType::boolean ? made : Tensor::allocate(made.shape(), DType::int64);
}

}  // namespace

KeyItem::KeyItem(PyObject* object) {
  if (PyLong_Check(object) && !PyBool_Check(object)) {
    position = PyNumber_AsSsize_t(object, PyExc_IndexError);
    if (position == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  } else if (Value number; is_tensor(object) || PyList_Check(object) || !read_number(object, number)) {
    array = array_in(object);
    if (category(array.dtype()) > Category::integer) refuse_item(to_text("an array of ", array.dtype()));
  } else if (number.kind == OPDOCK_VALUE_BOOL) {
    array = Tensor::allocate({}, DType::boolean);
    *array.data<bool>() = read<bool>(number);
  } else if (number.kind == OPDOCK_VALUE_UINT) {
    fail<IndexError>("index ", Scalar(number), " is out of range");
  } else {
    if (number.kind != OPDOCK_VALUE_INT) refuse_item(name_of_type(object));
    position = number.as.integer;
  }
}

void Selection::take(KeyItem& item) {
  if (!item.array.defined()) {
    pick(item.position);
    return;
  }
  if (item.span() == 0) {
    // A lone bool is the mask of a new dimension.
    indexed_shape_.push_back(1);
    indexed_strides_.push_back(1);
    arrays_.push_back(item.array.as_strided({1}, {1}));
    return;
  }
  indexed_shape_.append(base_.shape().subspan(dim_, item.span()));
  indexed_strides_.append(base_.strides().subspan(dim_, item.span()));
  dim_ += item.span();
  arrays_.push_back(std::move(item.array));
}

void Selection::insert_indexed_dims() {
  for (int dim = 0; dim < indexed_shape_.rank(); ++dim) {
    shape_.insert(array_dim_ + dim, indexed_shape_[dim]);
    strides_.insert(array_dim_ + dim, indexed_strides_[dim]);
  }
}

}  // namespace opdock::python
