#include "op_object.hpp"

#include <array>
#include <cstddef>
#include <opdock/runtime.hpp>
#include <string>
#include <string_view>
#include <utility>

#include "call.hpp"
#include "nonzero.hpp"
#include "numbers.hpp"
#include "schemas.hpp"
#include "shortcuts.hpp"
#include "sparse.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

struct OpObject {
  PyObject header;
  vectorcallfunc vectorcall;
  Callee callee;
  Shortcut shortcut;
  PyObject* name;  ///< under which it was found: "add_", "clip", "acme::swish"
};

constinit PyTypeObject* op_type = nullptr;
/// A dict with the one object of each name that an op has had. When plugins change, these objects follow.
constinit PyObject* known_functions = nullptr;
constinit bool functions_are_outdated = false;

nb::dict list_functions();

OpObject& op_of(nb::handle object) { return *reinterpret_cast<OpObject*>(object.ptr()); }

bool is_outside(nb::handle name) {
  return std::string_view(nb::str(name).c_str()).find("::") != std::string_view::npos;
}

OpObject& current_op_of(nb::handle object) {
  if (functions_are_outdated) list_functions();
  return op_of(object);
}

PyObject* update_and_call(PyObject* self, PyObject* const* objects, std::size_t count_and_flag, PyObject* keywords) {
  return as_slot([&] { return checked(current_op_of(self).vectorcall(self, objects, count_and_flag, keywords)); });
}

PyObject* vectorcall(PyObject* self, PyObject* const* objects, std::size_t count_and_flag, PyObject* keywords) {
  return call(op_of(self).callee, objects, PyVectorcall_NARGS(count_and_flag), keywords);
}

PyObject* vectorcall_with_shortcut(PyObject* self, PyObject* const* objects, std::size_t count_and_flag,
                                   PyObject* keywords) {
  const std::size_t count = PyVectorcall_NARGS(count_and_flag);
  return as_slot([&] {
    const bool may_apply = count > 0 && is_tensor(objects[0]);
    PyObject* answer = may_apply ? op_of(self).shortcut({objects, count}, keywords).release().ptr() : nullptr;
    return nb::steal(answer != nullptr ? answer : call(op_of(self).callee, objects, count, keywords));
  });
}

PyObject* vectorcall_nonzero(PyObject* self, PyObject* const* objects, std::size_t count_and_flag, PyObject* keywords) {
  return call_nonzero(op_of(self).callee, objects, PyVectorcall_NARGS(count_and_flag), keywords);
}

PyObject* vectorcall_constructor(PyObject* self, PyObject* const* objects, std::size_t count_and_flag,
                                 PyObject* keywords) {
  return call_constructor(op_of(self).callee, objects, PyVectorcall_NARGS(count_and_flag), keywords);
}

PyObject* refuse_as_withdrawn(PyObject* self, PyObject* const* /*objects*/, std::size_t /*count*/,
                              PyObject* /*keywords*/) {
  return PyErr_Format(PyExc_RuntimeError, "%U: its plugin was unloaded, or rebuilt without it", op_of(self).name);
}

PyObject* bind_to_instance(PyObject* self, PyObject* instance, PyObject* /*type*/) {
  return instance == nullptr ? Py_NewRef(self) : PyMethod_New(self, instance);
}

void deallocate(PyObject* self) {
  Py_DECREF(op_of(self).name);
  PyObject_Free(self);
  Py_DECREF(op_type);
}

/// All that describes an op is written in Python, and imported when first asked for.
PyObject* describe(PyObject* self, void* function) {
  return as_slot([&] {
    return nb::module_::import_("opdock._describe").attr(static_cast<const char*>(function))(nb::handle(self));
  });
}

PyGetSetDef described_by(const char* name, const char* function) {
  return {name, describe, nullptr, nullptr, const_cast<char*>(function)};
}

PyObject* represent(PyObject* self) { return PyUnicode_FromFormat("<opdock op %U>", op_of(self).name); }

void define_op_type(nb::module_& module) {
  static std::array<PyMemberDef, 3> members{{
      {"__vectorcalloffset__", Py_T_PYSSIZET, offsetof(OpObject, vectorcall), Py_READONLY, nullptr},
      {"name", Py_T_OBJECT_EX, offsetof(OpObject, name), Py_READONLY, "The name in the registry."},
  }};
  static std::array<PyGetSetDef, 5> properties{
      {described_by("__name__", "short_name"), described_by("__qualname__", "short_name"),
       described_by("__doc__", "documentation"), described_by("__signature__", "signature")}};
  static std::array<PyMethodDef, 2> methods{{
      {"__reduce__", [](PyObject* self, PyObject*) { return describe(self, const_cast<char*>("reduce")); }, METH_NOARGS,
       nullptr},
  }};
  std::array<PyType_Slot, 8> slots{{make_slot(Py_tp_call, PyVectorcall_Call),
                                    make_slot(Py_tp_descr_get, bind_to_instance),
                                    make_slot(Py_tp_dealloc, deallocate),
                                    make_slot(Py_tp_repr, represent),
                                    {Py_tp_members, members.data()},
                                    {Py_tp_getset, properties.data()},
                                    {Py_tp_methods, methods.data()}}};
  PyType_Spec spec{.name = "opdock.Op",
                   .basicsize = sizeof(OpObject),
                   .itemsize = 0,
                   .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE |
                            Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
                   .slots = slots.data()};
  op_type = reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
  module.attr("Op") = nb::handle(op_type);
}

void add_function(const nb::dict& functions, const std::string& name, bool in_place) {
  const nb::object key = decode(in_place ? name + '_' : name);
  if (functions.contains(key)) return;
  const OpdockOp* first_overload = nullptr;
  const OpdockStatus status = opdock_api->find_op(name.c_str(), &first_overload);
  if (status == OPDOCK_VALUE_ERROR) return;  // Another thread has just unloaded its plugin.
  check(status);
  const Callee callee(first_overload, in_place);
  nb::object function = nb::borrow(PyDict_GetItem(known_functions, key.ptr()));
  if (!function.is_valid()) {
    function = checked(PyType_GenericAlloc(op_type, 0));
    op_of(function).name = key.inc_ref().ptr();
    op_of(function).shortcut = find_shortcut(name);
  }
  op_of(function).callee = callee;
  op_of(function).vectorcall = op_of(function).shortcut != nullptr ? vectorcall_with_shortcut : vectorcall;
  if (name == "nonzero") op_of(function).vectorcall = vectorcall_nonzero;
  if (name == "sparse_csr_tensor" || name == "sparse_coo_tensor") op_of(function).vectorcall = vectorcall_constructor;
  nb::handle{known_functions}[key] = function;
  functions[key] = function;
}

/// By each name, alias and in-place name. It brings every function up to date with the registry.
nb::dict list_functions() {
  nb::dict functions;
  for (const OpdockOp* op : list_ops()) {
    const OpdockOpDef& def = *opdock_api->op_def(op);
    const auto add_forms = [&](std::string_view label) {
      const std::string name(without_label(label));
      add_function(functions, name, false);
      if ((def.flags & OPDOCK_OP_HAS_IN_PLACE) != 0) add_function(functions, name, true);
    };
    add_forms(def.name);
    for (const char* const* alias = def.aliases; alias != nullptr && *alias != nullptr; ++alias) add_forms(*alias);
  }
  for (const auto [name, function] : nb::borrow<nb::dict>(known_functions)) {
    if (!functions.contains(name)) op_of(function).vectorcall = refuse_as_withdrawn;
  }
  functions_are_outdated = false;
  issue_warnings();
  return functions;
}

}  // namespace

void outdate_functions() {
  if (std::exchange(functions_are_outdated, true)) return;
  for (const auto [name, function] : nb::borrow<nb::dict>(known_functions)) {
    if (is_outside(name)) op_of(function).vectorcall = update_and_call;
  }
}

std::string to_op_name(nb::handle op) {
  if (Py_IS_TYPE(op.ptr(), op_type)) return current_op_of(op).callee.def->name;
  if (!PyUnicode_Check(op.ptr())) fail<TypeError>("'op' must be an op or the name of one, got ", name_of_type(op));
  return to_c_string(op);
}

void define_ops(nb::module_& module) {
  define_op_type(module);
  known_functions = nb::dict().release().ptr();
  module.def("list_functions", list_functions);
  module.def("list_forms", [](nb::handle function) {
    if (!Py_IS_TYPE(function.ptr(), op_type)) fail<TypeError>("expected an op, got ", name_of_type(function));
    return list_forms(current_op_of(function).callee);
  });

  nb::dict built_in;
  for (const auto [name, function] : list_functions()) {
    if (is_outside(name)) continue;
    built_in[name] = function;
    const bool is_method = (op_of(function).callee.def->flags & OPDOCK_OP_METHOD) != 0;
    if (is_method && PyDict_Contains(tensor_type->tp_dict, name.ptr()) == 0) nb::setattr(tensor_type, name, function);
  }
  module.attr("built_in_functions") = built_in;
}

}  // namespace opdock::python
