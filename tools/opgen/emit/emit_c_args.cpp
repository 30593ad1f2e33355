// PACK/args.h: each op's arguments, as kernels in plain C receive them.
#include "emit/emit.hpp"

namespace opgen {
namespace {

struct Field {
  std::string type;
  std::string initialiser;
};

Field list_field(std::string_view item, std::string_view member, const std::string& value) {
  return {fmt::format("struct {{ {} items; int32_t count; }}", item),
          fmt::format("{{{0}.as.{1}, {0}.count}}", value, member)};
}

/// What has no one C type stays a value: a Scalar, an optional number or list, an Operand of a general op.
Field field_of(const Op& op, const Argument& argument, const std::string& value) {
  const bool may_be_number = argument.type == Type::operand && op.kind != Kind::elementwise;
  if (argument.is_tensor_like() && !may_be_number) {
    const bool is_always_tensor = !argument.optional && argument.type != Type::operand;
    return {"const OpdockTensor*", is_always_tensor
                                       ? value + ".as.tensor"
                                       : fmt::format("{0}.kind == OPDOCK_VALUE_TENSOR ? {0}.as.tensor : NULL", value)};
  }
  if (argument.type == Type::generator) return {"OpdockRandomState", value + ".as.random_state"};
  switch (argument.optional ? Type::scalar : argument.type) {
    case Type::boolean: return {"bool", value + ".as.integer != 0"};
    case Type::integer:
    case Type::choice: return {"int64_t", value + ".as.integer"};
    case Type::real: return {"double", value + ".as.real"};
    case Type::dtype: return {"OpdockDType", "(OpdockDType)" + value + ".as.integer"};
    case Type::device: return {"OpdockDevice", value + ".as.device"};
    case Type::tensors: return list_field("OpdockTensor* const*", "tensors", value);
    case Type::integers: return list_field("const int64_t*", "integers", value);
    case Type::reals: return list_field("const double*", "reals", value);
    default: return {"const OpdockValue*", "&" + value};
  }
}

void write_choices(Code& code, const std::string& prefix, const Argument& argument) {
  Strings constants;
  for (const std::string& choice : argument.choices) {
    constants.push_back(upper_case(fmt::format("{}_{}_{}", prefix, argument.name, enumerator(choice))));
  }
  code.line("enum {{ {} }};", join(constants));
}

void write_kernel_arguments(Code& code, const Pack& pack, const Op& op) {
  const std::vector<Argument>& arguments = op.signature.arguments;
  // The underscore that ends an in-place name is kept, so `fill` and `fill_` stay apart.
  const std::string prefix = pack.name + "_" + op.identifier();
  code.line("\n#define {}_SCHEMA_{} {}", upper_case(pack.name), upper_case(op.identifier()),
            string_literal(op.schema()));
  std::string fields;
  Strings initialisers;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    if (argument.type == Type::none) continue;
    if (argument.type == Type::choice) write_choices(code, prefix, argument);
    const Field field = field_of(op, argument, fmt::format("values[{}]", index));
    fields += fmt::format("  {} {};\n", field.type, argument.name);
    initialisers.push_back(field.initialiser);
  }
  if (fields.empty()) return;
  code.line("typedef struct {0}_args {{\n{1}}} {0}_args;", prefix, fields);
  code.line("static inline {0}_args {0}_unpack(const OpdockValue* values) {{", prefix);
  code.line("  const {}_args args = {{\n      {}}};", prefix, join(initialisers, ",\n      "));
  code.line("  return args;\n}}");
}

}  // namespace

std::string emit_c_args(const Pack& pack) {
  Code code;
  code.line("/* The arguments of the {} ops, for kernels in C. {} */", pack.name, kNotice);
  code.line("#ifndef {0}_ARGS_H\n#define {0}_ARGS_H", upper_case(pack.name));
  code.line("\n#include <opdock/types.h>\n#include <stdbool.h>");
  for (const Family& family : pack.families) {
    for (const Op& op : family.ops) {
      if (op.kind != Kind::composite) write_kernel_arguments(code, pack, op);
    }
  }
  code.line("\n#endif");
  return code.take();
}

}  // namespace opgen
