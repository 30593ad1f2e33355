// The types of NumPy, SciPy and PyTorch, known without importing any.
#pragma once

#include "errors.hpp"

namespace opdock::python {

/// A type of another library. Nothing is an instance of it until the program has imported that library.
class PeerType {
 public:
  constexpr PeerType(const char* module, const char* name) noexcept : module_(module), name_(name) {}

  bool is_base_of(nb::handle type) {
    if (type_ == nullptr) look_up();
    auto* derived = reinterpret_cast<PyTypeObject*>(type.ptr());
    return derived == type_ || (type_ != nullptr && PyType_IsSubtype(derived, type_) != 0);
  }
  bool has_instance(nb::handle object) { return is_base_of(object.type()); }

 private:
  void look_up() {
    PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), module_);
    if (module == nullptr) return;
    nb::object found = nb::getattr(module, name_, nb::none());
    if (found.is_type()) type_ = reinterpret_cast<PyTypeObject*>(found.release().ptr());
  }

  const char* module_;
  const char* name_;
  PyTypeObject* type_ = nullptr;
};

inline constinit PeerType numpy_array{"numpy", "ndarray"};
inline constinit PeerType numpy_masked_array{"numpy.ma", "MaskedArray"};
inline constinit PeerType numpy_scalar{"numpy", "generic"};
inline constinit PeerType numpy_bool{"numpy", "bool_"};
inline constinit PeerType numpy_floating{"numpy", "floating"};
inline constinit PeerType numpy_complex{"numpy", "complexfloating"};
inline constinit PeerType numpy_dtype{"numpy", "dtype"};
inline constinit PeerType scipy_sparse_array{"scipy.sparse", "sparray"};
inline constinit PeerType scipy_sparse_matrix{"scipy.sparse", "spmatrix"};
inline constinit PeerType torch_tensor{"torch", "Tensor"};
inline constinit PeerType torch_dtype{"torch", "dtype"};
inline constinit PeerType torch_device{"torch", "device"};

}  // namespace opdock::python
