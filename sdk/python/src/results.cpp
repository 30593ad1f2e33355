#include "results.hpp"

#include <boost/scope/defer.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

#include "numbers.hpp"
#include "schemas.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

/// Made at the op's first call.
PyTypeObject* result_type_of(const OpdockOpDef& def) {
  static std::unordered_map<const OpdockOpDef*, PyTypeObject*> types;
  PyTypeObject*& type = types[&def];
  if (type != nullptr) return type;
  std::vector<const char*> fields;
  for (const OpdockArgDef& result : std::span(def.results, def.result_count)) fields.push_back(result.name);
  return type = make_named_tuple_type(to_text("opdock.", without_label(def.name)).c_str(), fields);
}

}  // namespace

PyTypeObject* make_named_tuple_type(const char* name, std::span<const char* const> field_names) {
  std::vector<PyStructSequence_Field> fields(field_names.size() + 1);
  for (std::size_t index = 0; index < field_names.size(); ++index) fields[index].name = field_names[index];
  PyStructSequence_Desc description{name, nullptr, fields.data(), static_cast<int>(field_names.size())};
  PyTypeObject* type = PyStructSequence_NewType(&description);
  if (type == nullptr) nb::raise_python_error();
  return type;
}

nb::object take_result(const OpdockArgDef& declared, OpdockValue& result) {
  if (result.kind == OPDOCK_VALUE_TENSOR) return wrap(Tensor::adopt(std::exchange(result, {}).as.tensor));
  if (result.kind != OPDOCK_VALUE_TENSORS) return number_object(Scalar(result));

  const boost::scope::defer_guard release([&] { opdock_api->value_release(&result); });
  if (declared.repeat == 1 && result.count == 1) return wrap(read<Tensors>(result)[0]);
  nb::object tuple = checked(PyTuple_New(result.count));
  for (int index = 0; index < result.count; ++index) {
    PyTuple_SET_ITEM(tuple.ptr(), index, wrap(read<Tensors>(result)[index]).release().ptr());
  }
  return tuple;
}

nb::object take_results(const OpdockOpDef& def, OpdockValue* results, PyObject* const* outs) {
  const boost::scope::defer_guard release_untaken([&] {
    for (int index = 0; index < def.result_count; ++index) {
      if (outs[index] == nullptr) opdock_api->value_release(&results[index]);
    }
  });
  const bool named = *def.results[0].name != '\0';
  nb::object tuple = checked(named ? PyStructSequence_New(result_type_of(def)) : PyTuple_New(def.result_count));
  for (int index = 0; index < def.result_count; ++index) {
    nb::object item =
        outs[index] != nullptr ? nb::borrow(outs[index]) : take_result(def.results[index], results[index]);
    PyTuple_SET_ITEM(tuple.ptr(), index, item.release().ptr());
  }
  return tuple;
}

}  // namespace opdock::python
