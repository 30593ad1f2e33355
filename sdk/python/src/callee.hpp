// What the binding works out about an op once, so that no call has to.
#pragma once

#include <opdock/schema.h>

#include <array>
#include <cstdint>

#include "errors.hpp"

namespace opdock::python {

/// One overload, as direct calls need it. It lasts until the process ends.
struct Overload {
  const OpdockOp* op;
  const OpdockOpDef* def;
  const Overload* next = nullptr;  ///< null also where the next one allows no direct calls
  int positional_limit = 0;
  std::uint32_t required = 0;  ///< a bit for each argument that has no default
  bool only_allocates = false;
  bool may_share = false;                              ///< whether it is a view
  double work_per_bulk = 0;                            ///< see most_work_per_bulk
  std::array<std::uint16_t, OPDOCK_MAX_ARGS> kinds{};  ///< a bit for each kind of value that the argument takes
  std::array<PyObject*, OPDOCK_MAX_ARGS> names{};      ///< interned
};

/// An op with all its overloads, in its plain or its in-place form.
struct Callee {
  Callee() = default;
  Callee(const OpdockOp* first_overload, bool writes_first);

  const OpdockOp* op = nullptr;
  const OpdockOpDef* def = nullptr;
  const Overload* direct = nullptr;  ///< null if the first overload allows no direct calls
  bool in_place = false;
  /// The position of a list of ints whose items may be given one by one, as in `ones(2, 3)`; or -1.
  int variadic_position = -1;
};

}  // namespace opdock::python
