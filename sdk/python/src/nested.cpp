#include "nested.hpp"

#include <boost/container/small_vector.hpp>
#include <opdock/limits.hpp>
#include <opdock/promotion.hpp>
#include <vector>

#include "elements.hpp"
#include "importing.hpp"
#include "long_calls.hpp"
#include "numbers.hpp"
#include "sparse.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

/// Not `defined()` unless `object` is a tensor, an array or a NumPy scalar, or can give an array.
Tensor find_array(nb::handle object) {
  if (is_tensor(object)) return tensor_of(object);
  const bool is_plain = is_list_or_tuple(object) || PyLong_Check(object.ptr()) || PyFloat_CheckExact(object.ptr());
  if (is_plain || PyUnicode_Check(object.ptr())) return {};
  Tensor array = import_array(object);
  // A table of pandas, for one, is also a sequence: that of its columns' labels.
  return array.defined() || !nb::hasattr(object.type(), "__array__") ? array : import_array(object.attr("__array__")());
}

/// Python takes any class with `__getitem__` for a sequence, though a mapping would give its keys.
bool is_sequence(nb::handle object) {
  return PySequence_Check(object.ptr()) != 0 && !PyUnicode_Check(object.ptr()) &&
         PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_MAPPING) == 0;
}

/// The leaves of nested sequences in row-major order, with the shape and dtype that they make.
class Leaves {
 public:
  explicit Leaves(nb::handle data) { visit(data, 0); }

  Tensor to_tensor(std::optional<DType> wanted) const {
    const DType dtype = wanted.value_or(dtype_.value_or(DType::float32));
    const Tensor staged = Tensor::allocate(shape_, is_half(dtype) ? DType::float64 : dtype);
    visit_dtype<kPlainDTypes>(staged.dtype(), [&]<class T>() { write<T>(staged); });
    if (in_capture()) record_arrays(staged);
    return is_half(dtype) ? contiguous_copy(staged, dtype, kCpu) : staged;
  }

 private:
  void visit(nb::handle object, int depth) {
    Value number;
    if (read_plain_number(object.ptr(), number)) {
      add_number(Scalar(number), depth);
      return;
    }
    if (is_list_or_tuple(object)) {
      visit_items(object, depth);
    } else if (Tensor array = find_array(object); array.defined()) {
      add_array(std::move(array), depth);
    } else if (read_number(object.ptr(), number)) {
      add_number(Scalar(number), depth);
    } else if (is_sequence(object)) {
      visit_items(checked(PySequence_Tuple(object.ptr())), depth);
    } else {
      fail<TypeError>("a tensor is made of numbers, arrays and sequences of them, got ", name_of_type(object));
    }
  }

  void visit_items(nb::handle sequence, int depth) {
    const Py_ssize_t size = PySequence_Fast_GET_SIZE(sequence.ptr());
    expect_size(depth, size);
    if (size == 0) expect_end(depth + 1);
    for (Py_ssize_t index = 0; index < size; ++index) {
      if (PySequence_Fast_GET_SIZE(sequence.ptr()) != size) fail<ValueError>("a list changed while it was read");
      visit(nb::borrow(PySequence_Fast_GET_ITEM(sequence.ptr(), index)), depth + 1);
    }
  }

  void add_number(const Scalar& number, int depth) {
    expect_end(depth);
    merge(default_dtype(number.category()));
    leaves_.push_back(number);
  }

  void add_array(Tensor array, int depth) {
    require_dense(array, "be an item of a list");
    for (const std::int64_t size : array.shape()) expect_size(depth++, size);
    expect_end(depth);
    merge(array.dtype());
    leaves_.emplace_back(arrays_.emplace_back(std::move(array)));
  }

  /// The way to the first leaf sets the shape.
  void expect_size(int depth, std::int64_t size) {
    if (!has_shape_) shape_.push_back(size);
    if (depth >= shape_.rank() || shape_[depth] != size) refuse_ragged(depth);
  }

  void expect_end(int depth) {
    has_shape_ = true;
    if (depth != shape_.rank()) refuse_ragged(depth);
  }

  [[noreturn]] void refuse_ragged(int depth) const {
    fail<ValueError>("the data is ragged: its first items have the shape ", IntSpan(shape_),
                     ", and another differs in dimension ", depth);
  }

  void merge(DType dtype) {
    if (dtype_ != dtype) dtype_ = dtype_ ? promote_types(*dtype_, dtype) : dtype;
  }

  template <class T>
  void write(const Tensor& target) const {
    T* next = target.data<T>();
    for (const Value& leaf : leaves_) {
      if (!leaf.is_tensor()) {
        *next++ = checked_number<T>(Scalar(leaf));
        continue;
      }
      if (in_capture()) {
        next += read<Tensor>(leaf).numel();
        continue;
      }
      const Tensor plain = readable_as(read<Tensor>(leaf), dtype_of<T>);
      next = std::copy_n(plain.data<T>(), plain.numel(), next);
    }
  }

  /// Fills the gaps that `write` leaves in a capture, by copies that replays repeat.
  void record_arrays(const Tensor& target) const {
    std::int64_t offset = 0;
    for (const Value& leaf : leaves_) {
      if (leaf.is_tensor()) {
        const auto& array = read<Tensor>(leaf);
        copy_into(target.as_strided(array.shape(), target.strides().subspan(target.ndim() - array.ndim()), offset),
                  array);
      }
      offset += leaf.is_tensor() ? read<Tensor>(leaf).numel() : 1;
    }
  }

  /// A real number that is too large for a floating dtype becomes infinite, as in any arithmetic.
  template <class T>
  static T checked_number(const Scalar& number) {
    const bool always_fits = std::is_integral_v<T> ? number.kind == OPDOCK_VALUE_INT && std::is_same_v<T, std::int64_t>
                                                   : number.kind != OPDOCK_VALUE_COMPLEX || ComplexNumber<T>;
    if (!always_fits && !in_range(number, dtype_of<T>)) fail<ValueError>(number, " does not fit ", dtype_of<T>);
    return to_element<T>(number);
  }

  Dims shape_;
  bool has_shape_ = false;
  std::optional<DType> dtype_;
  boost::container::small_vector<Value, 32> leaves_;
  std::vector<Tensor> arrays_;
};

template <class T>
nb::object list_from(const T*& next, IntSpan shape) {
  if (shape.empty()) return number_object(*next++);
  nb::object list = checked(PyList_New(shape[0]));
  for (Py_ssize_t index = 0; index < shape[0]; ++index) {
    nb::object entry = shape.size() == 1 ? number_object(*next++) : list_from(next, shape.subspan(1));
    PyList_SET_ITEM(list.ptr(), index, entry.release().ptr());
  }
  return list;
}

}  // namespace

Tensor make_tensor(nb::handle data, std::optional<DType> dtype, std::optional<Device> device) {
  if (const Tensor array = find_array(data); array.defined()) {
    return owned_copy(array, dtype.value_or(array.dtype()), device.value_or(array.device()));
  }
  const Tensor made = Leaves(data).to_tensor(dtype);
  return device.value_or(kCpu) == kCpu ? made : contiguous_copy(made, made.dtype(), *device);
}

Tensor as_tensor(nb::handle data, std::optional<DType> dtype) {
  const Tensor array = find_array(data);
  return array.defined() ? array : Leaves(data).to_tensor(dtype);
}

nb::object to_list(const Tensor& tensor) {
  const Tensor plain = readable_as(tensor, widened(tensor.dtype()));
  nb::object list;
  visit_dtype<kPlainDTypes>(plain.dtype(), [&]<class T>() {
    const T* next = plain.data<T>();
    list = list_from(next, plain.shape());
  });
  return list;
}

}  // namespace opdock::python
