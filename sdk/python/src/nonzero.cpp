#include "nonzero.hpp"

#include <opdock/ops/creation.hpp>
#include <vector>

#include "call.hpp"
#include "gil.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

/// A 0-d input counts as a vector of one element.
nb::object columns_of(const Tensor& rows) {
  nb::list columns;
  for (std::int64_t column = 0; column < rows.size(1); ++column) {
    columns.append(wrap(rows.as_strided({rows.size(0)}, {rows.stride(0)}, column)));
  }
  if (rows.size(1) == 0) {
    columns.append(wrap(run_for(rows.device(), [&] { return zeros(rows.size(0), rows.dtype(), rows.device()); })));
  }
  return nb::tuple(columns);
}

}  // namespace

PyObject* call_nonzero(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
                       PyObject* keywords) noexcept {
  if (keywords == nullptr) return call(callee, objects, positional_count, keywords);
  return as_slot([&] {
    std::vector<PyObject*> kept(objects, objects + positional_count);
    nb::list names;
    bool as_tuple = false;
    bool has_out = false;
    for (Py_ssize_t position = 0; position < PyTuple_GET_SIZE(keywords); ++position) {
      PyObject* const name = PyTuple_GET_ITEM(keywords, position);
      PyObject* const value = objects[positional_count + position];
      if (PyUnicode_CompareWithASCIIString(name, "as_tuple") == 0) {
        if (!PyBool_Check(value)) fail<TypeError>("nonzero: 'as_tuple' must be a bool, got ", name_of_type(value));
        as_tuple = value == Py_True;
      } else {
        has_out |= value != Py_None && PyUnicode_CompareWithASCIIString(name, "out") == 0;
        names.append(nb::handle(name));
        kept.push_back(value);
      }
    }
    if (as_tuple && has_out) fail<TypeError>("nonzero: 'as_tuple' does not go with 'out'");
    const nb::object rows = checked(call(callee, kept.data(), positional_count, nb::tuple(names).ptr()));
    return as_tuple ? columns_of(tensor_of(rows)) : rows;
  });
}

}  // namespace opdock::python
