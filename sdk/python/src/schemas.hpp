// An op's schemas as plain Python data, from which signatures, docs and stubs are written.
#pragma once

#include <string_view>

#include "callee.hpp"

namespace opdock::python {

/// "arange" for the overload "arange.end".
inline std::string_view without_label(std::string_view name) { return name.substr(0, name.find('.')); }

/// Whether its type is `int?[]` or `int?[N]`, which only the signature tells.
bool has_optional_items(const OpdockOpDef& def, const OpdockArgDef& arg);

/// One dict per overload; `Form` in _core.pyi gives the keys.
nb::list list_forms(const Callee& callee);

}  // namespace opdock::python
