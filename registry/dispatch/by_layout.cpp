#include "dispatch/by_layout.hpp"

#include <array>
#include <cstring>

#include "dispatch/arguments.hpp"
#include "dispatch/bind.hpp"
#include "dispatch/entry.hpp"

namespace opdock::core {
namespace {

bool says_nothing(const OpdockArgDef& arg, const OpdockValue& value) {
  if (value.kind == OPDOCK_VALUE_DEFAULT) return true;
  if (arg.default_value.kind == OPDOCK_VALUE_DEFAULT || !suits(arg, value)) return false;
  if (value.kind != OPDOCK_VALUE_STRING || arg.type != OPDOCK_TYPE_CHOICE) return is_default(arg, value);
  return arg.default_value.kind == OPDOCK_VALUE_INT &&
         std::strcmp(value.as.string, arg.choices[arg.default_value.as.integer]) == 0;
}

}  // namespace

OpdockValue with_choice_named(const OpdockArgDef& arg, const OpdockValue& value) {
  if (arg.type != OPDOCK_TYPE_CHOICE || value.kind != OPDOCK_VALUE_INT) return value;
  for (std::int64_t position = 0; arg.choices[position] != nullptr; ++position) {
    if (position == value.as.integer) return Value(arg.choices[position]);
  }
  return value;
}

[[gnu::noinline]] OpdockStatus call_by_layout(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                              OpdockValue* slots) noexcept {
  return guard([&] {
    if (count > op->def.arg_count)
      fail<TypeError>(op->name, ": it takes ", op->def.arg_count, " arguments, got ", count);
    std::array<const char*, OPDOCK_MAX_ARGS> names;
    std::array<OpdockValue, OPDOCK_MAX_ARGS> values;
    std::size_t given = 0;
    for (int index = 0; index < count; ++index) {
      names[given] = op->args[index].name;
      values[given] = with_choice_named(op->args[index], args[index]);
      if (!says_nothing(op->args[index], values[given])) ++given;
    }
    std::array<OpdockValue, OPDOCK_MAX_ARGS> bound;
    const OpdockOp& overload =
        bind(*op->first_overload,
             {.positional = {}, .keywords = {names.data(), given}, .keyword_values = values.data()}, bound.data());
    // The caller has made room for the results of `op`, and reads them as such.
    if (!overload.returns_as(*op)) fail<TypeError>(op->name, ": for these layouts, call ", overload.def.name);
    const CallFn entry = reporting_form_of(overload.entry.load(std::memory_order_acquire));
    return entry(&overload, bound.data(), overload.def.arg_count, slots);
  });
}

}  // namespace opdock::core
