// PACK/args/FAMILY.hpp: each op's arguments, as rules and kernels in C++ receive them.
#include <algorithm>

#include "emit/emit.hpp"

namespace opgen {
namespace {

std::string read_type(const Argument& argument) {
  std::string type(spelling(argument.type).cpp);
  if (argument.type == Type::choice) type = camel_case(argument.name);
  // The op `std` gives this namespace a struct of that name.
  if (argument.type == Type::integer) type = "::" + type;
  return argument.is_wrapped() ? "Optional<" + type + ">" : type;
}

/// Whether `read` gives a reference.
bool is_reference(const Argument& argument) {
  constexpr Type kByValue[] = {Type::boolean, Type::dtype, Type::device, Type::choice};
  return argument.optional || std::ranges::count(kByValue, argument.type) == 0;
}

void write_enum(Code& code, const Argument& argument) {
  Strings enumerators;
  for (const std::string& choice : argument.choices) enumerators.push_back(enumerator(choice));
  code.line("  enum class {} {{ {} }};", camel_case(argument.name), join(enumerators));
}

void write_struct(Code& code, const Op& op) {
  const std::vector<Argument>& arguments = op.signature.arguments;
  code.line("\nstruct {} {{", op.identifier());
  code.line("  static constexpr const char* kSchema = {};", string_literal(op.schema()));
  code.line("  static constexpr DTypeSet kDTypes{{{:#x}}};", op.dtypes);
  code.line("  static constexpr int kResultCount = {};",
            std::ranges::count_if(op.signature.results, &Argument::is_new_tensor));
  for (const Argument& argument : arguments) {
    if (argument.type == Type::choice) write_enum(code, argument);
  }
  code.line("");
  const std::string values = op.signature.unused_name("values");
  Strings reads;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    if (argument.type == Type::none) continue;
    const std::string type = read_type(argument);
    code.line("  {} {};", is_reference(argument) ? "const " + type + "&" : type, argument.name);
    reads.push_back(fmt::format("opdock::read<{}>({}[{}])", type, values, index));
  }
  // Qualified, because an argument may have the name of its op.
  code.line("\n  static args::{} unpack(const OpdockValue*{}) {{", op.identifier(), reads.empty() ? "" : " " + values);
  code.line("    return {{{}}};\n  }}\n}};", join(reads, ",\n            "));
}

}  // namespace

std::string emit_cpp_args(const Pack& pack, const Family& family) {
  Code code;
  code.line("// The arguments of one family of {} ops, as rules and kernels receive them. {}", pack.name, kNotice);
  code.line("#pragma once\n\n#include <opdock/value.hpp>");
  code.include_generators(family);
  code.open_namespace(pack);
  code.line("\nnamespace args {{");
  for (const Op& op : family.ops) {
    if (op.on_values_of.empty()) write_struct(code, op);
  }
  code.line("\n}}  // namespace args");
  code.close_namespace(pack);
  return code.take();
}

}  // namespace opgen
