#include "table/op.hpp"

#include <opdock/plugin.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <opdock/error.hpp>

#include "support/grown_struct.hpp"
#include "support/op_names.hpp"
#include "table/routes.hpp"

namespace opdock::core {
namespace {

std::span<const char* const> up_to_null(const char* const* list) {
  std::size_t count = 0;
  while (list != nullptr && list[count] != nullptr) ++count;
  return {list, count};
}

std::vector<OpdockArgDef> read_arg_defs(const OpdockArgDef* first, int count) {
  std::vector<OpdockArgDef> defs;
  defs.reserve(count);
  for (std::int64_t index = 0; index < count; ++index) {
    const std::byte* place = reinterpret_cast<const std::byte*>(first) + (index * first->struct_size);
    defs.push_back(read_grown(reinterpret_cast<const OpdockArgDef*>(place)));
  }
  return defs;
}

KindSet ready_kinds_of(const OpdockArgDef& arg) {
  const KindSet none = (arg.flags & OPDOCK_ARG_OPTIONAL) != 0 ? kind_bit(OPDOCK_VALUE_NONE) : 0;
  switch (arg.type) {
    case OPDOCK_TYPE_TENSOR:
    case OPDOCK_TYPE_CONDITION: return none | kind_bit(OPDOCK_VALUE_TENSOR);
    case OPDOCK_TYPE_OPERAND: return none | kind_bit(OPDOCK_VALUE_TENSOR) | kNumberKinds;
    case OPDOCK_TYPE_SCALAR: return none | kNumberKinds;
    case OPDOCK_TYPE_BOOL: return none | kind_bit(OPDOCK_VALUE_BOOL);
    case OPDOCK_TYPE_INT: return none | kind_bit(OPDOCK_VALUE_INT);
    case OPDOCK_TYPE_FLOAT: return none | kind_bit(OPDOCK_VALUE_FLOAT);
    case OPDOCK_TYPE_INTS: return none | kind_bit(OPDOCK_VALUE_INTS);
    case OPDOCK_TYPE_DTYPE: return none | kind_bit(OPDOCK_VALUE_DTYPE);
    case OPDOCK_TYPE_DEVICE: return none | kind_bit(OPDOCK_VALUE_DEVICE);
    case OPDOCK_TYPE_NONE: return kind_bit(OPDOCK_VALUE_NONE);
    case OPDOCK_TYPE_GENERATOR: return none | kind_bit(OPDOCK_VALUE_GENERATOR) | kind_bit(OPDOCK_VALUE_RANDOM_STATE);
    default: return none;  // these always need a closer look
  }
}

void require(const OpdockOpDef& def, bool condition, const char* need) {
  if (!condition) fail<PluginError>("its op '", def.name != nullptr ? def.name : "", "' needs ", need);
}

void check_definition(const OpdockOpDef& def) {
  require(def, def.name != nullptr && def.schema != nullptr, "a name and a schema");
  require(def, !without_label(def.name).empty() && !without_label(def.name).ends_with(':'), "a name");
  require(def, def.cost >= 0, "a cost that is not negative");
  require(def, def.signature != nullptr && def.doc != nullptr, "a signature and a doc");
  require(def, def.arg_count >= 0 && def.arg_count <= OPDOCK_MAX_ARGS && (def.args != nullptr || def.arg_count == 0),
          "at most " OPDOCK_TEXT(OPDOCK_MAX_ARGS) " arguments");
  require(def, def.result_count >= 1 && def.result_count <= OPDOCK_MAX_RESULTS && def.results != nullptr,
          "1 to " OPDOCK_TEXT(OPDOCK_MAX_RESULTS) " results");
  if ((def.flags & OPDOCK_OP_COMPOSITE) != 0) {
    require(def, def.decompose != nullptr, "a function to compose it");
  } else {
    require(def, (def.flags & OPDOCK_OP_ELEMENTWISE) != 0 || def.shape != nullptr, "a shape rule");
  }
}

bool has_fitting_default(const OpdockArgDef& arg) {
  const OpdockValue& value = arg.default_value;
  switch (value.kind) {
    case OPDOCK_VALUE_DEFAULT: return true;
    case OPDOCK_VALUE_TENSOR:
    case OPDOCK_VALUE_GENERATOR: return false;
    case OPDOCK_VALUE_INTS:
    case OPDOCK_VALUE_REALS:
      return arg.type == (value.kind == OPDOCK_VALUE_INTS ? OPDOCK_TYPE_INTS : OPDOCK_TYPE_FLOATS) &&
             (value.count == 0 || (value.count > 0 && value.as.integers != nullptr));
    case OPDOCK_VALUE_DTYPE:
      return arg.type == OPDOCK_TYPE_DTYPE && value.as.integer >= 0 && value.as.integer < kDTypeCount;
    default:
      if (arg.type != OPDOCK_TYPE_CHOICE || value.kind != OPDOCK_VALUE_INT) {
        return (ready_kinds_of(arg) & kind_bit(value.kind)) != 0;
      }
      return static_cast<std::uint64_t>(value.as.integer) < up_to_null(arg.choices).size();
  }
}

/// Or a result.
void check_argument(const OpdockOpDef& def, const OpdockArgDef& arg) {
  require(def, arg.name != nullptr && arg.type >= 0 && arg.type <= OPDOCK_TYPE_GENERATOR,
          "named arguments of types that this library knows");
  const auto require_of_it = [&](bool condition, const char* need) {
    if (!condition) require(def, false, to_text(need, " for '", arg.name, "'").c_str());
  };
  require_of_it(arg.type != OPDOCK_TYPE_CHOICE || !up_to_null(arg.choices).empty(), "choices");
  require_of_it(arg.repeat >= 0 && arg.repeat <= OPDOCK_MAX_RANK, "a repeat of 0 to the highest rank");
  require_of_it(arg.if_none >= OPDOCK_LIMIT_UNSET && arg.if_none <= OPDOCK_LIMIT_INF, "a known if_none");
  require_of_it((arg.flags & OPDOCK_ARG_WRITTEN) == 0 || holds_tensors(arg), "tensors to write to");
  require_of_it(has_fitting_default(arg), "a default of the right type");
}

void check_sparse_argument(const OpdockOpDef& def, const OpdockArgDef& arg) {
  require(def,
          arg.type == OPDOCK_TYPE_TENSOR && (def.flags & OPDOCK_OP_ELEMENTWISE) == 0 &&
              (arg.flags & (OPDOCK_ARG_OPTIONAL | OPDOCK_ARG_WRITTEN)) == 0,
          "sparse arguments that are tensors, and not operands, optional or written");
}

}  // namespace
}  // namespace opdock::core

OpdockOp::OpdockOp(const OpdockOpDef& given, const opdock::core::Plugin& from) : def(given), plugin(&from) {
  using namespace opdock::core;
  check_definition(def);
  name = without_label(def.name);
  is_copy = name == kCopyOp;
  args = read_arg_defs(def.args, def.arg_count);
  results = read_arg_defs(def.results, def.result_count);
  def.args = args.data();
  def.results = results.data();

  for (int index = 0; index < def.arg_count; ++index) {
    const OpdockArgDef& arg = args[index];
    check_argument(def, arg);
    require(def, arg.type != OPDOCK_TYPE_TENSORS || !is(OPDOCK_OP_ELEMENTWISE), "no list of tensors, if elementwise");
    ready_kinds[index] = ready_kinds_of(arg);
    arg_layouts[index] = layouts_of(arg);
    if (arg_layouts[index] != kStrided) {
      check_sparse_argument(def, arg);
      if (layout_arg < 0) layout_arg = index;
      layouts = arg_layouts[layout_arg];
    }
    if (holds_tensors(arg)) tensor_args |= 1U << index;
    if ((arg.flags & OPDOCK_ARG_WRITTEN) != 0) written_args |= 1U << index;
    if (arg.type == OPDOCK_TYPE_CONDITION) condition_args |= 1U << index;
    if ((arg.flags & OPDOCK_ARG_DIVISOR) != 0) has_divisor = true;
    if (arg.type == OPDOCK_TYPE_DEVICE) device_arg = index;
    if (arg.type == OPDOCK_TYPE_GENERATOR) {
      require(def, generator_arg < 0 && !is(OPDOCK_OP_ELEMENTWISE), "at most one generator, and none if elementwise");
      generator_arg = index;
    }
  }
  std::ranges::for_each(results, [&](const OpdockArgDef& result) { check_argument(def, result); });
  const bool returns_argument = (results.front().flags & OPDOCK_ARG_WRITTEN) != 0;
  require(def, !returns_argument || (written_args != 0 && def.result_count == 1), "a written argument to return");
  new_results = returns_argument ? 0 : def.result_count;
  if (is(OPDOCK_OP_ELEMENTWISE)) {
    require(def, new_results == 1 && tensor_args != condition_args && std::popcount(tensor_args) <= OPDOCK_MAX_OPERANDS,
            "one result and 1 to " OPDOCK_TEXT(OPDOCK_MAX_OPERANDS) " operands");
  }
}

bool OpdockOp::returns_as(const OpdockOp& other) const {
  return std::ranges::equal(results, other.results, {}, &OpdockArgDef::type, &OpdockArgDef::type);
}

void OpdockOp::lead_to(const OpdockOp* op) {
  current.store(op, std::memory_order_release);
  entry.store(opdock::core::entry_for(*this), std::memory_order_release);
}

OpdockOp::~OpdockOp() = default;

std::span<const char* const> OpdockOp::uses() const { return opdock::core::up_to_null(def.uses); }
std::span<const char* const> OpdockOp::aliases() const { return opdock::core::up_to_null(def.aliases); }
