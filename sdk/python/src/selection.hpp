// What the key of `tensor[key]` picks, by NumPy's rules: a view, and any arrays that then index it.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <opdock/value.hpp>
#include <span>

#include "errors.hpp"
#include "numbers.hpp"

namespace opdock::python {

/// An item of a key that is no slice, None or ellipsis: an integer, or else an array.
struct KeyItem {
  explicit KeyItem(PyObject* object);

  /// How many dimensions it indexes.
  int span() const { return array.defined() && array.dtype() == DType::boolean ? array.ndim() : 1; }

  Tensor array;
  std::int64_t position = 0;
};

/// It is worked out from the first dimension to the last.
class Selection {
 public:
  Selection(const Tensor& base, PyObject* key) : base_(base) {
    apply(PyTuple_Check(key) ? items_of(key) : std::span<PyObject* const>(&key, 1));
    keep(base_.ndim() - dim_);
    if (has_arrays()) insert_indexed_dims();
  }
  Selection(const Tensor& base, std::int64_t row) : base_(base) {
    pick(row);
    keep(base_.ndim() - dim_);
  }

  Tensor view() const { return base_.as_strided(shape_, strides_, offset_); }
  /// Whether the view is one element, at `offset()`.
  bool is_element() const { return shape_.empty(); }
  std::int64_t offset() const { return offset_; }

  bool has_arrays() const { return !arrays_.empty(); }
  /// They index the view from `array_dim()` on.
  std::span<const Tensor> arrays() const { return {arrays_.data(), arrays_.size()}; }
  std::int64_t array_dim() const { return array_dim_; }

 private:
  void apply(std::span<PyObject* const> indices) {
    boost::container::small_vector<KeyItem, 4> others;
    std::int64_t consumed = 0;
    int ellipses = 0;
    for (PyObject* index : indices) {
      if (std::int64_t position = 0; read_small_integer(index, position) || PySlice_Check(index)) {
        ++consumed;
      } else if (index == Py_Ellipsis) {
        ++ellipses;
      } else if (index != Py_None) {
        consumed += others.emplace_back(index).span();
      }
    }
    if (ellipses > 1) fail<IndexError>("an index can have only one ellipsis");
    if (consumed > base_.ndim()) fail<IndexError>("too many indices for the shape ", base_.shape(), ": ", consumed);
    auto other = others.begin();
    for (PyObject* const& index : indices) {
      if (std::int64_t position = 0; read_small_integer(index, position)) {
        if (!others.empty()) note_place(&index);
        pick(position);
      } else if (PySlice_Check(index)) {
        slice(index);
      } else if (index == Py_None) {
        insert();
      } else if (index == Py_Ellipsis) {
        keep(base_.ndim() - consumed);
      } else {
        note_place(&index);
        take(*other++);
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

  /// The shape of the arrays goes where they and the integers stand in the key, or first if they stand apart.
  void note_place(PyObject* const* item) {
    if (latest_place_ == nullptr) array_dim_ = shape_.rank();
    if (latest_place_ != nullptr && latest_place_ + 1 != item) array_dim_ = 0;
    latest_place_ = item;
  }

  void take(KeyItem& item);
  void insert_indexed_dims();

  const Tensor& base_;
  int dim_ = 0;
  Dims shape_;
  Dims strides_;
  std::int64_t offset_ = 0;
  boost::container::small_vector<Tensor, 4> arrays_;
  Dims indexed_shape_;  ///< of the dimensions that the arrays index
  Dims indexed_strides_;
  std::int64_t array_dim_ = 0;
  PyObject* const* latest_place_ = nullptr;
};

}  // namespace opdock::python
