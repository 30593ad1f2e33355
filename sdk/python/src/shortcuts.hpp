// Calls whose answer can be read off the tensor, in a fraction of the time that binding their arguments would take.
#pragma once

#include <span>
#include <string_view>

#include "errors.hpp"

namespace opdock::python {

/// The first positional object is a tensor, and the keywords' values follow the last. Gives no object, and does
/// nothing, for a call that it leaves to the op.
using Shortcut = nb::object (*)(std::span<PyObject* const> positional, PyObject* keywords);

/// Null if the op of that name has none.
Shortcut find_shortcut(std::string_view op);

}  // namespace opdock::python
