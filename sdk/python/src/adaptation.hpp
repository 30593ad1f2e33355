// A second reading of arguments that no overload took as they came.
#pragma once

#include <span>

#include "converter.hpp"

namespace opdock::python {

/// What the caller gave: positional arguments first, then one for each of `keywords`.
struct Given {
  std::span<PyObject* const> objects;  ///< null for a list that was given item by item
  std::span<OpdockValue> values;
  std::span<const char* const> keywords;
};

/// Binds to `op` or a later overload with 0-d tensors read as numbers, and NumPy's scalars as 0-d tensors, wherever
/// that overload asks for the other. Returns the overload, or null.
const OpdockOp* bind_adapted(const OpdockOp* op, const Given& given, Converter& converter, OpdockValue* args);

}  // namespace opdock::python
