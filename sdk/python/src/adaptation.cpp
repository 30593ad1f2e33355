#include "adaptation.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include "importing.hpp"
#include "long_calls.hpp"
#include "peers.hpp"

namespace opdock::python {
namespace {

const OpdockArgDef* find_parameter(const OpdockOpDef& def, const Given& given, std::size_t position) {
  const std::span<const OpdockArgDef> args(def.args, def.arg_count);
  const std::size_t positional_count = given.values.size() - given.keywords.size();
  if (position < positional_count) return position < args.size() ? &args[position] : nullptr;
  const std::string_view keyword = given.keywords[position - positional_count];
  const auto named = std::ranges::find(args, keyword, &OpdockArgDef::name);
  return named != args.end() ? &*named : nullptr;
}

void adapt(const OpdockArgDef& arg, PyObject* object, Converter& converter, OpdockValue& value) {
  const bool wants_tensor = arg.type == OPDOCK_TYPE_TENSOR || arg.type == OPDOCK_TYPE_CONDITION;
  const bool wants_number = arg.type >= OPDOCK_TYPE_SCALAR && arg.type <= OPDOCK_TYPE_INTS;
  if (wants_tensor && object != nullptr && numpy_scalar.has_instance(object)) {
    converter.hold(import_numpy_scalar(object), value);
  } else if (wants_number && value.kind == OPDOCK_VALUE_TENSOR && value.as.tensor->ndim == 0) {
    value = read_item(read<Tensor>(value));
  }
}

}  // namespace

const OpdockOp* bind_adapted(const OpdockOp* op, const Given& given, Converter& converter, OpdockValue* args) {
  const auto keyword_count = static_cast<std::int32_t>(given.keywords.size());
  const auto positional_count = static_cast<std::int32_t>(given.values.size()) - keyword_count;
  for (; op != nullptr; op = opdock_api->next_overload(op)) {
    std::vector<OpdockValue> values(given.values.begin(), given.values.end());
    for (std::size_t position = 0; position < values.size(); ++position) {
      const OpdockArgDef* arg = find_parameter(*opdock_api->op_def(op), given, position);
      if (arg != nullptr) adapt(*arg, given.objects[position], converter, values[position]);
    }
    const OpdockOp* overload = nullptr;
    if (opdock_api->bind(op, values.data(), positional_count, given.keywords.data(), keyword_count, &overload, args) ==
        OPDOCK_OK) {
      std::ranges::copy(values, given.values.begin());
      return overload;
    }
  }
  return nullptr;
}

}  // namespace opdock::python
