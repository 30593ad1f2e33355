#include "shortcuts.hpp"

#include "dtypes.hpp"
#include "elements.hpp"
#include "small_picks.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using Objects = std::span<PyObject* const>;

[[gnu::flatten]] nb::object take_element(Objects positional, PyObject* keywords) {
  return positional.size() == 1 && keywords == nullptr ? only_element(tensor_of(positional[0])) : nb::object();
}

bool is_real(const Tensor& tensor) { return category(tensor.dtype()) != Category::complex; }
bool is_row_major(const Tensor& tensor) {
  return tensor.is_contiguous() && !tensor.is_sparse() && has_values_now(tensor);
}

/// For an op that returns a tensor as it is if that `IsSo` already.
template <bool (*IsSo)(const Tensor&)>
nb::object keep_if(Objects positional, PyObject* keywords) {
  const bool keeps = positional.size() == 1 && keywords == nullptr && IsSo(tensor_of(positional[0])) && !is_tracing();
  return keeps ? nb::borrow(positional[0]) : nb::object();
}

bool names_cpu(PyObject* object) {
  return PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object) &&
         std::string_view(static_cast<const char*>(PyUnicode_DATA(object)), PyUnicode_GET_LENGTH(object)) == "cpu";
}

/// Keywords in source code are interned, so they compare by address.
nb::object keep_if_there(Objects positional, PyObject* keywords) {
  static PyObject* const device = PyUnicode_InternFromString("device");
  const bool gives_only_device = keywords == nullptr ? positional.size() == 2
                                                     : positional.size() == 1 && PyTuple_GET_SIZE(keywords) == 1 &&
                                                           PyTuple_GET_ITEM(keywords, 0) == device;
  if (!gives_only_device) return {};
  PyObject* const wanted = *(positional.data() + 1);
  const Device here = tensor_of(positional[0]).device();
  const bool is_there = names_cpu(wanted) ? here.is_cpu() : is_device(wanted) && device_in(wanted) == here;
  return is_there && !is_tracing() ? nb::borrow(positional[0]) : nb::object();
}

/// Null unless `object` is a list or tuple of one tensor.
const Tensor* lone_tensor_in(PyObject* object) {
  if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return nullptr;
  const Objects items = items_of(object);
  return items.size() == 1 && is_tensor(items[0]) ? &tensor_of(items[0]) : nullptr;
}

nb::object read_by(PyObject* vector, const Tensor* key) {
  Tensor picked = key != nullptr ? read_few(tensor_of(vector), *key) : Tensor();
  return picked.defined() ? wrap(std::move(picked)) : nb::object();
}

nb::object write_by(PyObject* vector, const Tensor* key, PyObject* values) {
  const bool wrote = key != nullptr && is_tensor(values) && write_few(tensor_of(vector), *key, tensor_of(values));
  return wrote ? nb::borrow(vector) : nb::object();
}

nb::object index_if_few(Objects positional, PyObject* keywords) {
  return read_by(positional[0],
                 positional.size() == 2 && keywords == nullptr ? lone_tensor_in(positional[1]) : nullptr);
}

nb::object put_if_few(Objects positional, PyObject* keywords) {
  const Tensor* key = positional.size() == 3 && keywords == nullptr ? lone_tensor_in(positional[1]) : nullptr;
  return write_by(positional[0], key, positional.back());
}

/// Null unless the call is `(vector, 0, index, ...)`, with `count` arguments and a few positions.
const Tensor* plain_index_in(Objects positional, PyObject* keywords, std::size_t count) {
  std::int64_t dim = 0;
  if (positional.size() != count || keywords != nullptr || !read_small_integer(positional[1], dim)) return nullptr;
  const bool fits = (dim == 0 || dim == -1) && is_tensor(positional[2]) && is_few_positions(tensor_of(positional[2]));
  return fits ? &tensor_of(positional[2]) : nullptr;
}

nb::object gather_if_few(Objects positional, PyObject* keywords) {
  return read_by(positional[0], plain_index_in(positional, keywords, 3));
}

nb::object scatter_if_few(Objects positional, PyObject* keywords) {
  return write_by(positional[0], plain_index_in(positional, keywords, 4), positional.back());
}

}  // namespace

Shortcut find_shortcut(std::string_view op) {
  if (op == "item") return take_element;
  if (op == "index") return index_if_few;
  if (op == "index_put_") return put_if_few;
  if (op == "gather" || op == "index_select") return gather_if_few;
  if (op == "scatter_" || op == "index_copy_") return scatter_if_few;
  if (op == "real") return keep_if<is_real>;
  if (op == "contiguous") return keep_if<is_row_major>;
  return op == "to" ? keep_if_there : nullptr;
}

}  // namespace opdock::python
