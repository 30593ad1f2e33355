#include "results.hpp"

#include <array>
#include <boost/scope/defer.hpp>
#include <unordered_map>
#include <utility>

#include "numbers.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

/// Made at the op's first call, and kept until the process ends.
PyTypeObject* named_tuple_type(const OpdockOpDef& def) {
  static std::unordered_map<const OpdockOpDef*, PyTypeObject*> types;
  PyTypeObject*& type = types[&def];
  if (type != nullptr) return type;

  std::array<PyStructSequence_Field, OPDOCK_MAX_RESULTS + 1> fields{};
  for (int index = 0; index < def.result_count; ++index) fields[index].name = def.results[index].name;
  const std::string_view label = def.name;
  const std::string name = to_text("opdock.", label.substr(0, label.find('.')));
  PyStructSequence_Desc description{name.c_str(), nullptr, fields.data(), def.result_count};
  type = PyStructSequence_NewType(&description);
  if (type == nullptr) nb::raise_python_error();
  return type;
}

}  // namespace

nb::object take_result(OpdockValue& result) {
  if (result.kind == OPDOCK_VALUE_TENSOR) return wrap(Tensor::adopt(std::exchange(result, {}).as.tensor));
  if (result.kind != OPDOCK_VALUE_TENSORS) return number_object(Scalar(result));

  const boost::scope::defer_guard release([&] { opdock_api->value_release(&result); });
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
  nb::object tuple = checked(named ? PyStructSequence_New(named_tuple_type(def)) : PyTuple_New(def.result_count));
  for (int index = 0; index < def.result_count; ++index) {
    nb::object item = outs[index] != nullptr ? nb::borrow(outs[index]) : take_result(results[index]);
    PyTuple_SET_ITEM(tuple.ptr(), index, item.release().ptr());
  }
  return tuple;
}

}  // namespace opdock::python
