#include "structure.hpp"

#include "dtypes.hpp"
#include "generators.hpp"
#include "importing.hpp"
#include "peers.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

constexpr int kDeepest = 100;

constinit PeerType ordered_dict{"collections", "OrderedDict"};
constinit PeerType enumerator{"enum", "Enum"};

/// Its `repr` tells it from any other of its type, as `==` does not for -0.0 and NaN.
bool is_inexact(nb::handle object) {
  return PyFloat_Check(object.ptr()) || PyComplex_Check(object.ptr()) || numpy_floating.has_instance(object) ||
         numpy_complex.has_instance(object);
}

/// A generator counts, since plans step the generator itself.
bool cannot_change(nb::handle object) {
  return object.is_none() || PyLong_Check(object.ptr()) || PyUnicode_Check(object.ptr()) || is_inexact(object) ||
         is_dtype(object) || is_device(object) || is_generator(object) || object.is(Py_Ellipsis) ||
         PyRange_Check(object.ptr()) || numpy_scalar.has_instance(object) || numpy_dtype.has_instance(object) ||
         torch_dtype.has_instance(object) || torch_device.has_instance(object) || enumerator.has_instance(object);
}

bool is_same_value(nb::handle one, nb::handle other) {
  if (one.is(other)) return true;
  return one.type().is(other.type()) && (is_inexact(one) ? nb::repr(one).equal(nb::repr(other)) : one.equal(other));
}

bool is_mapping(nb::handle object) { return PyDict_CheckExact(object.ptr()) || ordered_dict.has_instance(object); }

/// A copy, since taking an item may run Python code that changes the container.
nb::tuple items_in(nb::handle container) {
  return PyDict_Check(container.ptr()) ? nb::tuple(checked(PyMapping_Values(container.ptr()))) : nb::tuple(container);
}

std::string text_of(nb::handle object) { return nb::repr(object).c_str(); }
std::string kind_of(nb::handle object) { return to_text("of type ", name_of_type(object)); }

}  // namespace

nb::object as_tensor_object(nb::handle object) {
  if (is_tensor(object)) return nb::borrow(object);
  Tensor array = import_array(object);
  return array.defined() ? wrap(std::move(array)) : nb::object();
}

Structure::Structure(nb::handle object, const std::string& path, TensorObjects& tensors, int depth) : path_(path) {
  if (depth > kDeepest) fail<ValueError>("capture: containers nest more than ", kDeepest, " deep");
  if (PyTuple_Check(object.ptr()) || PyList_CheckExact(object.ptr()) || is_mapping(object)) {
    kind_ = is_mapping(object) ? Kind::mapping : Kind::sequence;
    held_ = nb::borrow(object.type());
    if (!PyTuple_CheckExact(object.ptr()) && !PyDict_CheckExact(object.ptr()))
      make_ = nb::getattr(held_, "_make", held_);
    if (kind_ == Kind::mapping) keys_ = checked(PyMapping_Keys(object.ptr()));
    for (const nb::handle item : items_in(object)) {
      const std::string key =
          kind_ == Kind::mapping ? text_of(nb::object(keys_[items_.size()])) : to_text(items_.size());
      items_.emplace_back(item, to_text(path, "[", key, "]"), tensors, depth + 1);
    }
  } else if (cannot_change(object)) {
    held_ = nb::borrow(object);
  } else if (nb::object tensor = as_tensor_object(object); tensor.is_valid()) {
    kind_ = Kind::tensor;
    tensors.push_back(std::move(tensor));
  } else {
    fail<TypeError>("capture: ", path, " is ", kind_of(object),
                    "; a plan takes and returns tensors, arrays, values that cannot change, and tuples, lists and "
                    "dicts of those");
  }
}

void Structure::take(nb::handle object, TensorObjects& tensors) const {
  if (kind_ == Kind::tensor) {
    if (!tensors.emplace_back(as_tensor_object(object)).is_valid()) refuse("a tensor", kind_of(object));
  } else if (kind_ != Kind::fixed) {
    take_items(object, tensors);
  } else if (!is_same_value(held_, object)) {
    fail<ValueError>("plan: ", path_, " was ", text_of(held_), " at the capture, and is now ",
                     cannot_change(object) ? text_of(object) : kind_of(object), "; only tensors may change");
  }
}

void Structure::take_items(nb::handle container, TensorObjects& tensors) const {
  if (!held_.is(container.type())) refuse(to_text("of type ", nb::type_name(held_).c_str()), kind_of(container));
  if (kind_ == Kind::mapping) {
    // The function may have gone through them in order.
    const nb::object keys = checked(PyMapping_Keys(container.ptr()));
    if (!keys.equal(keys_)) refuse("keyed by " + text_of(keys_), "keyed by " + text_of(keys));
  }
  const nb::tuple items = items_in(container);
  if (items.size() != items_.size()) refuse(to_text(items_.size(), " long"), to_text(items.size(), " long"));
  for (std::size_t index = 0; index < items_.size(); ++index) {
    items_[index].take(PyTuple_GET_ITEM(items.ptr(), index), tensors);
  }
}

void Structure::refuse(const std::string& captured, const std::string& given) const {
  fail<TypeError>("plan: ", path_, " was ", captured, " at the capture, and is now ", given);
}

nb::object Structure::build(nb::object*& next) const {
  if (kind_ == Kind::tensor) return std::move(*next++);
  if (kind_ == Kind::fixed) return held_;
  nb::object plain = checked(kind_ == Kind::mapping ? PyDict_New() : PyTuple_New(std::ssize(items_)));
  for (std::size_t index = 0; index < items_.size(); ++index) {
    nb::object item = items_[index].build(next);
    if (kind_ == Kind::mapping) {
      plain[nb::handle(PyList_GET_ITEM(keys_.ptr(), index))] = item;
    } else {
      PyTuple_SET_ITEM(plain.ptr(), index, item.release().ptr());
    }
  }
  return make_.is_valid() ? make_(plain) : plain;
}

}  // namespace opdock::python
