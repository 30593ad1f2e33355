// Turning what an op returned into Python objects.
#pragma once

#include <opdock/schema.h>

#include <span>

#include "errors.hpp"

namespace opdock::python {

/// The type lasts until the process ends, and so must the text of `field_names`.
PyTypeObject* make_named_tuple_type(const char* name, std::span<const char* const> field_names);

/// Takes over what `result` owns, and leaves it zeroed. A `Tensor[1]` that holds one tensor gives that tensor.
nb::object take_result(const OpdockArgDef& declared, OpdockValue& result);

/// A tuple, with named fields if the results have names. A slot for which `outs` has an object gives that object.
nb::object take_results(const OpdockOpDef& def, OpdockValue* results, PyObject* const* outs);

}  // namespace opdock::python
