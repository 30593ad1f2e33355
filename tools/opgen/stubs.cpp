// The names and parameters of stubs.
#include "stubs.hpp"

namespace opgen {
namespace {

constexpr const char* kTensorReference = "const Tensor&";

std::string parameter_type(const Argument& argument) {
  const std::string type(spelling(argument.type).cpp);
  if (argument.is_wrapped()) return "Optional<" + type + ">";
  // A plain bool would capture the numbers that are meant for another overload: `var(input, 0)`.
  const bool is_required_by_position = !argument.default_value && !argument.keyword_only;
  if (argument.type == Type::boolean && is_required_by_position) return "std::same_as<bool> auto";
  return type == "Tensor" ? kTensorReference : type;
}

std::string default_text(const Default& value) {
  switch (value.type) {
    case Type::none: return "std::nullopt";
    case Type::choice: return string_literal(value.items.front());
    case Type::dtype: return dtype_constant(value.items.front());
    // The type is named because empty braces would make an Optional None.
    case Type::integers:
    case Type::reals: return fmt::format("{}{{{}}}", spelling(value.type).cpp, join(value.items));
    default: return value.items.front();
  }
}

/// Whether the overload's label, `NAME` or `NAME_and_NAME`, names this argument, which a call must then give.
bool tells_apart(const Argument& argument, const Op& op) {
  if (argument.type != Type::choice && argument.type != Type::boolean && argument.type != Type::real) return false;
  return ("_and_" + op.label + "_and_").find("_and_" + argument.name + "_and_") != std::string::npos;
}

std::vector<Parameter> parameters_of(const Op& op) {
  std::vector<Parameter> parameters;
  for (const Argument& argument : op.signature.arguments) {
    if (tells_apart(argument, op)) {
      for (Parameter& earlier : parameters) earlier.default_value.clear();
      Argument required = argument;
      required.default_value.reset();
      // A plain pointer would capture 0.
      const bool is_word = argument.type == Type::choice;
      parameters.push_back(
          {is_word ? "std::convertible_to<const char*> auto" : parameter_type(required), argument.name, ""});
      continue;
    }
    const bool has_default = parameters.size() >= op.signature.first_trailing_default();
    parameters.push_back(
        {parameter_type(argument), argument.name, has_default ? default_text(*argument.default_value) : ""});
  }
  return parameters;
}

Stub out_form(const Stub& plain, const Signature& signature) {
  Stub stub{{plain.name.text + "_out", plain.name.at}, {}, {}};
  for (const Argument& result : signature.results) {
    const std::string numbered = signature.results.size() == 1 ? "out" : fmt::format("out{}", stub.outputs.size());
    stub.outputs.push_back(signature.unused_name(result.name.empty() ? numbered : result.name + "_out"));
    stub.parameters.push_back({kTensorReference, stub.outputs.back(), ""});
  }
  stub.parameters.insert(stub.parameters.end(), plain.parameters.begin(), plain.parameters.end());
  return stub;
}

Stub in_place_form(Stub stub) {
  stub.name.text += '_';
  stub.outputs = {stub.parameters.front().name};
  stub.parameters.front() = {kTensorReference, stub.outputs.front(), ""};
  return stub;
}

}  // namespace

std::vector<Stub> stubs_of(const Op& op) {
  std::vector<Stub> stubs;
  if (op.is_overload_by_layout()) return stubs;
  for (const Word& name : op.names) {
    const Stub plain{name, parameters_of(op), {}};
    stubs.push_back(plain);
    if (op.has_out()) stubs.push_back(out_form(plain, op.signature));
    if (op.has_in_place()) stubs.push_back(in_place_form(plain));
  }
  return stubs;
}

}  // namespace opgen
