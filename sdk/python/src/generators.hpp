// `Generator`, and the functions of the default one.
#pragma once

#include <opdock/generator.hpp>

#include "errors.hpp"

namespace opdock::python {

/// It lives until the process ends.
inline constinit PyObject* default_generator_object = nullptr;

inline bool is_generator(nb::handle object) {
  return Py_IS_TYPE(object.ptr(), Py_TYPE(default_generator_object)) && nb::inst_ready(object);
}
/// `object` must be one, and outlive the value.
inline Randomness generator_in(nb::handle object) { return *nb::inst_ptr<Generator>(object); }

/// From a tuple or list of a seed and an offset. Throws for anything else.
RandomState to_random_state(nb::handle pair);

void define_generators(nb::module_& module);

}  // namespace opdock::python
