// PACK/formulas.hpp and FAMILY_lanes.hpp: each formula as a template, and the functions through which formulas call
// each other.
#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "emit/emit.hpp"

namespace opgen {
namespace {

using Families = std::vector<std::reference_wrapper<const Family>>;

std::string_view role_of(const Argument& argument) {
  if (argument.is_operand()) return argument.divisor ? "Role::divisor" : "Role::operand";
  if (argument.type == Type::condition) return "Role::condition";
  return argument.is_number() ? "Role::number" : "Role::plain";
}

/// `enum_scope` qualifies the enum of a choice.
std::string formula_type(const Argument& argument, std::string_view lanes, const std::string& enum_scope) {
  if (argument.is_operand() || argument.is_number()) return std::string(lanes);
  if (argument.type == Type::choice) return enum_scope + camel_case(argument.name);
  if (argument.type == Type::condition) return "auto";
  return argument.type == Type::boolean ? "bool" : "std::int64_t";
}

/// The compiler reports mistakes in `expression` at its line of the YAML file.
void write_return(Code& code, std::string_view file, const Family& family, const Word& expression,
                  std::string_view indent) {
  code.line("#line {} {}", expression.at.line, string_literal(family.path));
  code.line("{}return {};", indent, expression.text);
  code.line("#line {} {}", code.line_number() + 1, string_literal(file));
}

void write_body(Code& code, std::string_view file, const Family& family, const Op& op) {
  if (op.formula.front().category == "else") {
    write_return(code, file, family, op.formula.front().code, "    ");
    return;
  }
  std::string_view opening;
  for (const auto& [category, expression] : op.formula) {
    const std::string test =
        fmt::format("if constexpr (C == Category::{}) ", category == "bool" ? "boolean" : category);
    code.line("    {}{}{{", opening, category == "else" ? "" : test);
    write_return(code, file, family, expression, "      ");
    opening = "} else ";
  }
  if (op.formula.back().category != "else") {
    code.line("    }} else {{");
    code.line("      static_assert(sizeof(V) == 0, \"{} has no formula for this category\");", op.full_name());
  }
  code.line("    }}");
}

void write_formula(Code& code, std::string_view file, const Family& family, const Op& op) {
  code.line("\nstruct {0}_formula {{\n  using Args = args::{0};", op.identifier());
  Strings roles;
  Strings parameters;
  for (const Argument& argument : op.signature.arguments) {
    if (argument.type == Type::choice) code.line("  using {0} = Args::{0};", camel_case(argument.name));
    roles.emplace_back(role_of(argument));
    const std::string type = formula_type(argument, "V", "");
    parameters.push_back(argument.type == Type::none ? type
                                                     : fmt::format("[[maybe_unused]] {} {}", type, argument.name));
  }
  code.line("  static constexpr std::array<Role, {}> roles{{{}}};", roles.size(), join(roles));
  // Exact results skip the rounding to bfloat16. An outside op's `ulp: 0` may only mean that it is correctly rounded.
  const bool needs_no_rounding = op.exact && op.scope.empty();
  code.line("  static constexpr int cost = {};\n  static constexpr bool exact = {};", op.cost, needs_no_rounding);
  const std::string_view of_operands = op.result == "real" ? "real_part(D)" : "D";
  code.line("  template <opdock::DType D>\n  static constexpr opdock::DType result = {};",
            op.result == "bool" ? "opdock::DType::boolean" : of_operands);
  code.line("\n  template <Category C, class V>");
  code.line("  OPDOCK_LANEWISE static auto evaluate({}) {{", join(parameters));
  write_body(code, file, family, op);
  code.line("  }}\n}};");
}

std::string lanes_default(const Argument& argument, const std::string& type) {
  const Default& value = *argument.default_value;
  if (value.type == Type::choice) return type + "::" + enumerator(value.items.front());
  if (value.type != Type::none) return value.items.front();
  constexpr std::string_view kLimits = "std::numeric_limits<typename V::Element>";
  switch (argument.if_none) {
    case OPDOCK_LIMIT_LOWEST: return fmt::format("{}::lowest()", kLimits);
    case OPDOCK_LIMIT_HIGHEST: return fmt::format("{}::max()", kLimits);
    case OPDOCK_LIMIT_MINUS_INF: return fmt::format("{0}::has_infinity ? -{0}::infinity() : {0}::lowest()", kLimits);
    case OPDOCK_LIMIT_INF: return fmt::format("{0}::has_infinity ? {0}::infinity() : {0}::max()", kLimits);
    default: return "0";
  }
}

/// The functions on lanes. All are declared before any formula or helper, so the order of ops does not matter.
class LaneFunctions {
 public:
  void add(const Op& op) {
    const std::vector<Argument>& arguments = op.signature.arguments;
    for (const Word& name : op.names) {
      // On lanes, overloads differ only in how many arguments they take. The earlier one keeps each count.
      std::set<std::size_t>& taken = counts_[name.text];
      std::size_t least = arguments.size();
      if (!taken.insert(least).second) continue;
      while (least > op.signature.first_trailing_default() && taken.insert(least - 1).second) --least;
      // A formula that calls its own name means a function of the math library, or another overload.
      if (op.calls_own_name && name.text == op.name.text) continue;
      for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (arguments[index].is_operand()) add_function(op, name.text, index, std::max(least, index + 1));
      }
    }
  }

  const std::string& declarations() const { return declarations_; }
  const std::string& definitions() const { return definitions_; }

 private:
  /// The function for calls in which the operand at `first_lanes` is the first that is not a number.
  void add_function(const Op& op, std::string_view name, std::size_t first_lanes, std::size_t first_default) {
    Strings parameters;
    Strings with_defaults;
    Strings names;
    for (const Argument& argument : op.signature.arguments) {
      const std::size_t index = names.size();
      std::string_view lanes = index == first_lanes ? "V" : "std::type_identity_t<V>";
      if (index < first_lanes && argument.is_operand()) lanes = "Number auto";
      const std::string type = formula_type(argument, lanes, "args::" + op.identifier() + "::");
      names.push_back(argument.name);
      parameters.push_back(type + " " + argument.name);
      with_defaults.push_back(parameters.back() + (index < first_default ? "" : " = " + lanes_default(argument, type)));
    }
    declarations_ += fmt::format("template <Lanes V>\nOPDOCK_LANEWISE auto {}({});\n", name, join(with_defaults));
    definitions_ += fmt::format("\ntemplate <Lanes V>\nOPDOCK_LANEWISE auto {}({}) {{\n", name, join(parameters));
    definitions_ +=
        fmt::format("  return {}_formula::evaluate<V::kCategory, V>({});\n}}\n", op.identifier(), join(names));
  }

  std::map<std::string, std::set<std::size_t>> counts_;
  std::string declarations_;
  std::string definitions_;
};

std::string formulas_of(const Pack& pack, const Families& families, std::string_view file) {
  LaneFunctions functions;
  for (const Family& family : families) {
    for (const Op& op : family.ops) {
      if (op.kind == Kind::elementwise) functions.add(op);
    }
  }
  Code code;
  code.line("// The formulas of the {} ops. {}", pack.name, kNotice);
  code.line("#pragma once\n\n#include <array>\n#include <cstdint>\n#include <limits>\n#include <numbers>");
  code.line("#include <type_traits>\n\n#include <opdock/formula/traits.hpp>");
  for (const Family& family : families) {
    if (family.has_formulas()) code.include_family(pack, "args", family);
  }
  if (!pack.is_built_in()) code.line("#include <opdock/formulas.hpp>");
  code.line("\nnamespace {}::formula {{\n", pack.name);
  if (!pack.is_built_in()) code.line("using namespace opdock::formula;\n");
  code.append(functions.declarations());
  code.close_namespace(pack, "::formula");
  for (const Family& family : families) {
    if (!family.formulas_header.empty()) code.line("\n#include \"{}\"", family.formulas_header);
  }
  code.line("\nnamespace {}::formula {{", pack.name);
  for (const Family& family : families) {
    for (const Op& op : family.ops) {
      if (op.kind == Kind::elementwise) write_formula(code, file, family, op);
    }
  }
  code.append(functions.definitions());
  code.close_namespace(pack, "::formula");
  return code.take();
}

/// Whether the formulas of `caller` spell the name of an elementwise op of `callee`.
bool calls(const Family& caller, const Family& callee) {
  std::string text = caller.formulas_source;
  for (const Op& op : caller.ops) {
    for (const FormulaBranch& branch : op.formula) text += "\n" + branch.code.text;
  }
  return std::ranges::any_of(callee.ops, [&](const Op& op) {
    const auto is_spelled = [&](const Word& name) { return text.find(name.text + "(") != std::string::npos; };
    return op.kind == Kind::elementwise && std::ranges::any_of(op.names, is_spelled);
  });
}

}  // namespace

std::string emit_formulas(const Pack& pack) {
  return formulas_of(pack, {pack.families.begin(), pack.families.end()}, pack.name + "/formulas.hpp");
}

std::string emit_lanes(const Pack& pack, const Family& family) {
  std::vector<const Family*> reached{&family};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Family& other : pack.families) {
      if (std::ranges::count(reached, &other) == 0 && calls(*reached[next], other)) reached.push_back(&other);
    }
  }
  Families families;
  for (const Family& other : pack.families) {
    if (std::ranges::count(reached, &other) > 0) families.emplace_back(other);
  }
  return formulas_of(pack, families, family.name + "_lanes.hpp");
}

}  // namespace opgen
