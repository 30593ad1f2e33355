// Spelling a signature.
#include "signature/signature.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opgen {
namespace {

std::string canonical_text(const Argument& argument) {
  std::string text(spelling(argument.type).yaml);
  if (argument.is_sparse()) text = std::ranges::find(kSparseTypes, argument.layouts, &SparseType::layouts)->yaml;
  if (argument.repeat > 0) text.insert(text.size() - 1, fmt::to_string(argument.repeat));
  if (argument.optional_items) text.insert(text.find('['), "?");
  if (argument.type == Type::choice) text += "[" + join(argument.choices, "|") + "]";
  if (argument.written) text.insert(spelling(Type::tensor).yaml.size(), "!");
  if (argument.optional) text += '?';
  return argument.name.empty() ? text : text + " " + argument.name;
}

std::string canonical_list(const std::vector<Argument>& arguments) {
  Strings parts;
  for (const Argument& argument : arguments) parts.push_back(canonical_text(argument));
  return "(" + join(parts) + ")";
}

}  // namespace

std::vector<std::string_view> Signature::argument_names() const {
  std::vector<std::string_view> names;
  names.reserve(arguments.size());
  for (const Argument& argument : arguments) names.emplace_back(argument.name);
  return names;
}

std::size_t Signature::first_trailing_default() const {
  std::size_t first = arguments.size();
  while (first > 0 && arguments[first - 1].default_value) --first;
  return first;
}

std::string Signature::canonical() const {
  return canonical_list(arguments) + " -> " +
         (results.size() == 1 ? canonical_text(results.front()) : canonical_list(results));
}

std::string Signature::unused_name(std::string wanted) const {
  while (std::ranges::count(arguments, wanted, &Argument::name) > 0) wanted += '_';
  return wanted;
}

std::string Signature::result_type() const {
  Strings types;
  for (const Argument& result : results) {
    types.emplace_back(result.type == Type::tensors ? "std::vector<Tensor>" : spelling(result.type).cpp);
  }
  return types.size() == 1 ? types.front() : "std::tuple<" + join(types) + ">";
}

std::string enumerator(std::string choice) {
  std::ranges::replace(choice, '-', '_');
  return choice;
}

std::string dtype_constant(std::string_view name) {
  return fmt::format("DType::{}", name == "bool" ? "boolean" : name);
}

}  // namespace opgen
