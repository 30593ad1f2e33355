#include "ufuncs.hpp"

#include <algorithm>
#include <array>
#include <opdock/op.hpp>
#include <span>
#include <string_view>
#include <utility>

#include "call.hpp"
#include "numbers.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

/// An operator whose left side is NumPy's arrives as one of these ufuncs, and is left to the op beside it.
constexpr auto kOperators = std::to_array<std::pair<std::string_view, const char*>>({
    {"add", "add"},
    {"subtract", "sub"},
    {"multiply", "mul"},
    {"divide", "div"},
    {"floor_divide", "floor_divide"},
    {"remainder", "remainder"},
    {"power", "pow"},
    {"matmul", "matmul"},
    {"bitwise_and", "bitwise_and"},
    {"bitwise_or", "bitwise_or"},
    {"bitwise_xor", "bitwise_xor"},
    {"less", "lt"},
    {"less_equal", "le"},
    {"equal", "eq"},
    {"not_equal", "ne"},
    {"greater", "gt"},
    {"greater_equal", "ge"},
});

constinit std::array<Callee, kOperators.size()> operator_callees{};

/// NotImplemented unless the ufunc is an operator's, and that takes these operands.
nb::object call_as_operator(nb::handle ufunc, PyObject* left, PyObject* right) {
  static PyObject* const name_attribute = PyUnicode_InternFromString("__name__");
  const nb::object name = nb::getattr(ufunc, name_attribute);
  const auto* const found =
      std::ranges::find(kOperators, std::string_view(to_c_string(name)), [](const auto& pair) { return pair.first; });
  if (found == kOperators.end()) return nb::not_implemented();
  return checked(call_operator(operator_callees[found - kOperators.begin()], left, right));
}

nb::object for_numpy(nb::handle value) {
  if (is_tensor(value)) return value.attr("numpy")();
  if (!PyTuple_Check(value.ptr())) return nb::borrow(value);
  nb::list items;
  for (const nb::handle entry : value) items.append(for_numpy(entry));
  return nb::tuple(items);
}

/// Gets the ufunc, the name of its method, and that method's arguments.
nb::object apply_ufunc(std::span<PyObject* const> positional, PyObject* keywords) {
  if (positional.size() < 2) fail<TypeError>("__array_ufunc__ needs a ufunc and the name of its method");
  const std::span<PyObject* const> inputs = positional.subspan(2);
  if (keywords == nullptr && inputs.size() == 2 && std::string_view(to_c_string(positional[1])) == "__call__") {
    nb::object result = call_as_operator(positional[0], inputs[0], inputs[1]);
    if (!result.is(Py_NotImplemented)) return result;
  }
  nb::list arrays;
  for (PyObject* input : inputs) arrays.append(for_numpy(input));
  nb::dict options;
  for (Py_ssize_t index = 0; keywords != nullptr && index < PyTuple_GET_SIZE(keywords); ++index) {
    options[nb::handle(PyTuple_GET_ITEM(keywords, index))] = for_numpy(*(inputs.data() + inputs.size() + index));
  }
  return nb::getattr(positional[0], positional[1])(*arrays, **options);
}

PyObject* array_ufunc(PyObject* /*self*/, PyObject* const* objects, Py_ssize_t count, PyObject* keywords) {
  return as_slot([&] { return apply_ufunc({objects, static_cast<std::size_t>(count)}, keywords); });
}

}  // namespace

void define_array_ufunc() {
  std::ranges::transform(kOperators, operator_callees.begin(),
                         [](const auto& pair) { return Callee(Op(pair.second).handle(), false); });
  // NOLINTNEXTLINE(bugprone-casting-through-void): the flags tell Python the function's real type
  static PyMethodDef method{"__array_ufunc__", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(array_ufunc)),
                            METH_FASTCALL | METH_KEYWORDS, nullptr};
  nb::setattr(tensor_type, method.ml_name, checked(PyDescr_NewMethod(tensor_type, &method)));
}

}  // namespace opdock::python
