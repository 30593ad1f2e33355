#include "callee.hpp"

#include <opdock/opdock.h>

#include <unordered_map>

#include "long_calls.hpp"

namespace opdock::python {
namespace {

/// As in PyTorch, the list must be the only positional argument but for a leading tensor.
int find_variadic_position(const OpdockOp* op) {
  const OpdockOpDef& def = *opdock_api->op_def(op);
  const int position = def.arg_count > 0 && def.args[0].type == OPDOCK_TYPE_TENSOR ? 1 : 0;
  if (position == def.arg_count || def.args[position].type != OPDOCK_TYPE_INTS) return -1;
  if ((def.args[position].flags & OPDOCK_ARG_KEYWORD_ONLY) != 0) return -1;
  for (; op != nullptr; op = opdock_api->next_overload(op)) {
    const OpdockOpDef& form = *opdock_api->op_def(op);
    if (position + 1 < form.arg_count && (form.args[position + 1].flags & OPDOCK_ARG_KEYWORD_ONLY) == 0) return -1;
  }
  return position;
}

template <int... Kinds>
constexpr std::uint16_t kKindSet = ((1U << Kinds) | ...);

/// Of the kinds that a direct call reads, exactly those that the library's `bind` takes.
std::uint16_t kinds_taken_by(const OpdockArgDef& arg) {
  constexpr std::uint16_t kNumbers = kKindSet<OPDOCK_VALUE_BOOL, OPDOCK_VALUE_INT, OPDOCK_VALUE_FLOAT>;
  switch (arg.type) {
    case OPDOCK_TYPE_TENSOR:
    case OPDOCK_TYPE_CONDITION: return kKindSet<OPDOCK_VALUE_TENSOR>;
    case OPDOCK_TYPE_OPERAND: return kKindSet<OPDOCK_VALUE_TENSOR> | kNumbers;
    case OPDOCK_TYPE_SCALAR:
    case OPDOCK_TYPE_FLOAT: return kNumbers;
    case OPDOCK_TYPE_BOOL: return kKindSet<OPDOCK_VALUE_BOOL>;
    case OPDOCK_TYPE_INT: return kKindSet<OPDOCK_VALUE_INT>;
    case OPDOCK_TYPE_INTS: return kKindSet<OPDOCK_VALUE_INTS> | (arg.repeat > 0 ? kKindSet<OPDOCK_VALUE_INT> : 0);
    case OPDOCK_TYPE_FLOATS: return kKindSet<OPDOCK_VALUE_INTS>;
    case OPDOCK_TYPE_CHOICE: return kKindSet<OPDOCK_VALUE_STRING>;
    case OPDOCK_TYPE_DTYPE: return kKindSet<OPDOCK_VALUE_DTYPE>;
    case OPDOCK_TYPE_DEVICE: return kKindSet<OPDOCK_VALUE_DEVICE, OPDOCK_VALUE_STRING>;
    case OPDOCK_TYPE_NONE: return kKindSet<OPDOCK_VALUE_NONE>;
    case OPDOCK_TYPE_GENERATOR: return kKindSet<OPDOCK_VALUE_GENERATOR>;
    default: return 0;
  }
}

/// A direct call gives one result, and knows the object of no argument but the first.
bool allows_direct_calls(const OpdockOpDef& def) {
  if (def.result_count != 1) return false;
  return (def.results[0].flags & OPDOCK_ARG_WRITTEN) == 0 || (def.args[0].flags & OPDOCK_ARG_WRITTEN) != 0;
}

const Overload* find_overload(const OpdockOp* op) {
  static auto& known = *new std::unordered_map<const OpdockOp*, Overload>;
  if (op == nullptr || !allows_direct_calls(*opdock_api->op_def(op))) return nullptr;
  if (const auto found = known.find(op); found != known.end()) return &found->second;

  Overload overload{.op = op, .def = opdock_api->op_def(op), .next = find_overload(opdock_api->next_overload(op))};
  overload.only_allocates = only_allocates(*overload.def);
  overload.may_share = (overload.def->flags & OPDOCK_OP_VIEW) != 0;
  overload.work_per_bulk = most_work_per_bulk(*overload.def);
  for (int index = 0; index < overload.def->arg_count; ++index) {
    const OpdockArgDef& arg = overload.def->args[index];
    if ((arg.flags & OPDOCK_ARG_KEYWORD_ONLY) == 0) ++overload.positional_limit;
    if (arg.default_value.kind == OPDOCK_VALUE_DEFAULT) overload.required |= 1U << index;
    overload.kinds[index] = kinds_taken_by(arg);
    if ((arg.flags & OPDOCK_ARG_OPTIONAL) != 0) overload.kinds[index] |= kKindSet<OPDOCK_VALUE_NONE>;
    overload.names[index] = checked(PyUnicode_InternFromString(arg.name)).release().ptr();
  }
  return &known.emplace(op, overload).first->second;
}

}  // namespace

Callee::Callee(const OpdockOp* first_overload, bool writes_first)
    : op(first_overload),
      def(opdock_api->op_def(op)),
      direct(find_overload(op)),
      in_place(writes_first),
      variadic_position(find_variadic_position(op)) {}

}  // namespace opdock::python
