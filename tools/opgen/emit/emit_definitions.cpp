// FAMILY_ops.cpp: the ops' definitions as constant data, and the function that registers them.
#include <algorithm>
#include <set>

#include "emit/emit.hpp"

namespace opgen {
namespace {

std::string flags_text(std::string_view prefix, std::initializer_list<std::pair<bool, std::string_view>> flags) {
  Strings names;
  for (const auto& [is_set, name] : flags) {
    if (is_set) names.push_back(fmt::format("{}{}", prefix, name));
  }
  return names.empty() ? "0" : join(names, " | ");
}

/// Defines the null-terminated array `name`, and returns that name.
std::string write_strings(Code& code, const std::string& name, const Strings& strings) {
  Strings items;
  for (const std::string& text : strings) items.push_back(string_literal(text));
  items.emplace_back("nullptr");
  code.line("constexpr const char* {}[] = {{{}}};", name, join(items));
  return name;
}

std::string value_text(std::string_view kind, std::string_view member, const std::string& value,
                       std::size_t count = 0) {
  return fmt::format("{{OPDOCK_VALUE_{}, {}, {{.{} = {}}}}}", kind, count, member, value);
}

/// The OpdockValue of a default. The items of a list are first defined as the array `name`.
std::string write_default(Code& code, const std::string& name, const Argument& argument) {
  if (!argument.default_value) return "{}";
  const auto& [type, items] = *argument.default_value;
  switch (type) {
    case Type::none: return value_text("NONE", "tensor", "nullptr");
    case Type::boolean: return value_text("BOOL", "integer", items.front());
    case Type::integer: return value_text("INT", "integer", items.front());
    case Type::real: return value_text("FLOAT", "real", items.front());
    case Type::dtype: return value_text("DTYPE", "integer", "OPDOCK_" + upper_case(items.front()));
    case Type::choice:
      return value_text("INT", "integer",
                        fmt::to_string(std::ranges::find(argument.choices, items.front()) - argument.choices.begin()));
    default: break;
  }
  const bool integers = type == Type::integers;
  if (!items.empty()) code.line("constexpr {} {}[] = {{{}}};", integers ? "std::int64_t" : "double", name, join(items));
  return value_text(integers ? "INTS" : "REALS", integers ? "integers" : "reals", items.empty() ? "nullptr" : name,
                    items.size());
}

/// Defines the OpdockArgDef array `name`, and returns an expression for it.
std::string write_arguments(Code& code, const std::string& name, const std::vector<Argument>& arguments) {
  constexpr std::string_view kLimits[] = {"UNSET", "LOWEST", "HIGHEST", "MINUS_INF", "INF"};
  if (arguments.empty()) return "nullptr";
  Strings rows;
  for (const Argument& argument : arguments) {
    const std::string position = fmt::to_string(rows.size());
    const std::string flags = flags_text("OPDOCK_ARG_", {{argument.optional, "OPTIONAL"},
                                                         {argument.keyword_only, "KEYWORD_ONLY"},
                                                         {argument.written, "WRITTEN"},
                                                         {argument.divisor, "DIVISOR"},
                                                         {(argument.layouts & OPDOCK_ARG_CSR) != 0, "CSR"},
                                                         {(argument.layouts & OPDOCK_ARG_COO) != 0, "COO"}});
    const std::string default_value = write_default(code, "kDefault" + position, argument);
    const std::string choices =
        argument.choices.empty() ? "nullptr" : write_strings(code, "kChoices" + position, argument.choices);
    rows.push_back(
        fmt::format("    {{sizeof(OpdockArgDef), OPDOCK_TYPE_{}, \"{}\", {}, {}, {}, {}, OPDOCK_LIMIT_{}}},\n",
                    spelling(argument.type).constant, argument.name, flags, argument.repeat, default_value, choices,
                    kLimits[argument.if_none]));
  }
  code.line("constexpr OpdockArgDef {}[] = {{\n{}}};", name, join(rows, ""));
  return name;
}

std::string op_flags(const Op& op) {
  return flags_text("OPDOCK_OP_", {{op.kind == Kind::elementwise, "ELEMENTWISE"},
                                   {op.promotes_to_float, "PROMOTES_TO_FLOAT"},
                                   {op.result == "bool", "RETURNS_BOOL"},
                                   {op.result == "real", "RETURNS_REAL"},
                                   {op.kind == Kind::composite, "COMPOSITE"},
                                   {op.view, "VIEW"},
                                   {op.has_out(), "HAS_OUT"},
                                   {op.has_in_place(), "HAS_IN_PLACE"},
                                   {op.is_method(), "METHOD"},
                                   {op.collective, "COLLECTIVE"}});
}

std::string rule_pointer(const Op& op, std::string_view adapter, const std::string& rule) {
  if (rule.empty()) return "nullptr";
  const std::string result = adapter == "compose" ? op.signature.result_type() + ", " : "";
  return fmt::format("opdock::detail::{}_function<args::{}, {}rules::{}>", adapter, op.identifier(), result, rule);
}

std::string compose_pointer(const Op& op) {
  if (!op.on_values_of.empty()) return fmt::format("opdock::detail::on_values<{}_def::kOp>", op.on_values_of);
  return op.decomposes_by_formula() ? fmt::format("opdock::formula::decompose<formula::{}_formula>", op.identifier())
                                    : rule_pointer(op, "compose", op.decompose);
}

void write_op(Code& code, const Op& op) {
  Strings aliases;
  for (const Word& alias : op.aliases) aliases.push_back(op.scope + alias.text);
  code.line("\nnamespace {}_def {{", op.identifier());
  const std::pair<std::string_view, std::string> fields[] = {
      {"struct_size", "sizeof(OpdockOpDef)"},
      {"flags", op_flags(op)},
      {"name", string_literal(op.full_name())},
      {"signature", string_literal(op.signature.text)},
      {"schema", string_literal(op.schema())},
      {"doc", string_literal(op.doc)},
      {"args", write_arguments(code, "kArgs", op.signature.arguments)},
      {"results", write_arguments(code, "kResults", op.signature.results)},
      {"arg_count", fmt::to_string(op.signature.arguments.size())},
      {"result_count", fmt::to_string(op.signature.results.size())},
      {"dtypes", fmt::format("{:#x}", op.dtypes)},
      {"cost", fmt::to_string(op.cost)},
      {"shape", rule_pointer(op, "shape", op.shape)},
      {"check", rule_pointer(op, "check", op.check)},
      {"decompose", compose_pointer(op)},
      {"uses", write_strings(code, "kUses", op.uses)},
      {"aliases", write_strings(code, "kAliases", aliases)},
      {"deprecated_since", op.deprecated ? string_literal(op.deprecated->since) : "nullptr"},
      {"replacement", op.deprecated ? string_literal(op.replacement) : "nullptr"},
      {"checking", string_literal(op.checking)},
  };
  code.line("constexpr OpdockOpDef kOp{{");
  for (const auto& [field, value] : fields) code.line("    .{} = {},", field, value);
  code.line("}};\n}}  // namespace {}_def", op.identifier());
}

void include_formulas(Code& code, const Pack& pack, const Family& family) {
  code.line("#include <opdock/formula/tensor_form.hpp>");
  if (!pack.is_built_in()) code.line("#include <opdock/ops.hpp>");
  for (const Family& other : pack.families) {
    if (other.has_formulas()) code.include_family(pack, "ops", other);
  }
  std::set<std::string> borrowed;
  for (const Op& op : family.ops) borrowed.insert(op.borrowed_names.begin(), op.borrowed_names.end());
  if (!borrowed.empty()) {
    code.line("\n// What these names mean over tensors.\nnamespace {}::formula {{", pack.name);
    for (const std::string& name : borrowed) code.line("using {};", name);
    code.line("}}  // namespace {}::formula\n", pack.name);
  }
  code.line("#include <{}/formulas.hpp>", pack.name);
}

}  // namespace

std::string emit_definitions(const Pack& pack, const Family& family) {
  Code code;
  code.line("// The definitions of one family of {} ops. {}", pack.name, kNotice);
  code.line("#include <opdock/define.hpp>\n#include <opdock/rules.hpp>");
  if (std::ranges::any_of(family.ops, [](const Op& op) { return !op.on_values_of.empty(); })) {
    code.line("#include <opdock/on_values.hpp>");
  }
  code.include_family(pack, "args", family);
  if (!pack.is_built_in()) code.line("\nnamespace {}::rules {{\nusing namespace opdock::rules;\n}}\n", pack.name);
  if (!family.rules_header.empty()) code.line("#include \"{}\"", family.rules_header);
  if (std::ranges::any_of(family.ops, &Op::decomposes_by_formula)) include_formulas(code, pack, family);
  code.line("\nnamespace {} {{\nnamespace {{", pack.name);
  for (const Op& op : family.ops) write_op(code, op);
  code.line("\n}}  // namespace\n}}  // namespace {}\n\nOPDOCK_REGISTER(registrar) {{", pack.name);
  for (const Op& op : family.ops) code.line("  registrar.add_op({}::{}_def::kOp);", pack.name, op.identifier());
  if (family.ops.empty()) code.line("  static_cast<void>(registrar);");
  code.line("}}");
  return code.take();
}

}  // namespace opgen
