#include "schemas.hpp"

#include <array>
#include <opdock/runtime.hpp>

#include "dtypes.hpp"
#include "numbers.hpp"

namespace opdock::python {
namespace {

/// By OPDOCK_TYPE_*.
constexpr std::array kTypeNames{"Tensor", "Operand", "Condition", "Tensor[]", "Scalar", "bool", "int",      "float",
                                "int[]",  "float[]", "Choice",    "DType",    "Device", "None", "Generator"};

template <class Items>
nb::tuple tuple_from(const Items& items) {
  nb::list list;
  for (const auto& item : items) list.append(item);
  return nb::tuple(list);
}

nb::object default_object(const OpdockArgDef& arg) {
  const OpdockValue& value = arg.default_value;
  switch (value.kind) {
    case OPDOCK_VALUE_NONE: return nb::none();
    case OPDOCK_VALUE_INTS: return tuple_from(read<Ints>(value));
    case OPDOCK_VALUE_REALS: return tuple_from(read<Floats>(value));
    case OPDOCK_VALUE_STRING: return decode(value.as.string);
    case OPDOCK_VALUE_DTYPE: return dtype_object(read<DType>(value));
    case OPDOCK_VALUE_DEVICE: return device_object(value.as.device);
    default:
      return arg.type == OPDOCK_TYPE_CHOICE ? decode(arg.choices[value.as.integer]) : number_object(Scalar(value));
  }
}

nb::list describe_arguments(const OpdockOpDef& def, const OpdockArgDef* args, int count) {
  nb::list list;
  for (const OpdockArgDef& arg : std::span(args, count)) {
    nb::list choices;
    for (const char* const* choice = arg.choices; choice != nullptr && *choice != nullptr; ++choice) {
      choices.append(decode(*choice));
    }
    nb::dict entry;
    entry["name"] = decode(arg.name);
    entry["type"] = has_optional_items(def, arg) ? "int?[]" : kTypeNames.at(arg.type);
    entry["optional"] = (arg.flags & OPDOCK_ARG_OPTIONAL) != 0;
    entry["keyword_only"] = (arg.flags & OPDOCK_ARG_KEYWORD_ONLY) != 0;
    entry["written"] = (arg.flags & OPDOCK_ARG_WRITTEN) != 0;
    entry["sparse"] = (arg.flags & (OPDOCK_ARG_CSR | OPDOCK_ARG_COO)) != 0;
    entry["repeat"] = arg.repeat;
    entry["choices"] = choices;
    if (arg.default_value.kind != OPDOCK_VALUE_DEFAULT) entry["default"] = default_object(arg);
    list.append(entry);
  }
  return list;
}

nb::list list_dtypes(DTypeSet set) {
  nb::list list;
  for (int index = 0; index < kDTypeCount; ++index) {
    if (set.contains(static_cast<DType>(index))) list.append(dtype_object(static_cast<DType>(index)));
  }
  return list;
}

}  // namespace

bool has_optional_items(const OpdockOpDef& def, const OpdockArgDef& arg) {
  if (arg.type != OPDOCK_TYPE_INTS) return false;
  const bool is_optional = (arg.flags & OPDOCK_ARG_OPTIONAL) != 0;
  const std::string spelled =
      to_text("int?[", arg.repeat > 0 ? to_text(arg.repeat) : "", is_optional ? "]? " : "] ", arg.name);
  const std::string_view schema = def.schema;
  return schema.find(spelled + ",") != std::string_view::npos || schema.find(spelled + ")") != std::string_view::npos;
}

nb::list list_forms(const Callee& callee) {
  nb::list forms;
  for (const OpdockOp* op = callee.op; op != nullptr; op = opdock_api->next_overload(op)) {
    const OpdockOpDef& def = *opdock_api->op_def(op);
    if (callee.in_place && (def.flags & OPDOCK_OP_HAS_IN_PLACE) == 0) continue;
    nb::dict form;
    form["name"] = decode(def.name);
    form["signature"] = decode(def.signature);
    form["doc"] = decode(def.doc);
    form["args"] = describe_arguments(def, def.args, def.arg_count);
    form["results"] = describe_arguments(def, def.results, def.result_count);
    form["dtypes"] = list_dtypes(DTypeSet(def.dtypes));
    form["elementwise"] = (def.flags & OPDOCK_OP_ELEMENTWISE) != 0;
    form["view"] = (def.flags & OPDOCK_OP_VIEW) != 0;
    form["has_out"] = (def.flags & OPDOCK_OP_HAS_OUT) != 0 && !callee.in_place;
    form["has_in_place"] = (def.flags & OPDOCK_OP_HAS_IN_PLACE) != 0;
    form["by_layout"] = is_overload_by_layout(def);
    form["in_place"] = callee.in_place;
    form["variadic"] = callee.variadic_position >= 0 && op == callee.op;
    form["deprecated_since"] = def.deprecated_since != nullptr ? decode(def.deprecated_since) : nb::none();
    form["replacement"] = def.replacement != nullptr ? decode(def.replacement) : nb::none();
    form["checking"] = decode(def.checking != nullptr ? def.checking : "{}");
    forms.append(form);
  }
  return forms;
}

}  // namespace opdock::python
