// Reads a formula and the keys that go with it.
#include <algorithm>

#include "read/read.hpp"
#include "signature/dtypes.hpp"
#include "signature/numbers.hpp"
#include "signature/parse.hpp"

namespace opgen {
namespace {

Word read_code(const Node& node) {
  if (trimmed(node.scalar()).empty()) refuse(node.at, "the formula is empty");
  check_code_length(node.text, node.at);
  return {std::string(trimmed(node.text)), node.at};
}

void read_formula(const Node& node, Op& op) {
  if (node.form != Node::Form::map) {
    op.formula.push_back({"else", read_code(node)});
    return;
  }
  const std::vector<std::string_view> categories{"bool", "integer", "floating", "complex", "else"};
  node.check_keys(categories);
  for (const std::string_view category : categories) {
    if (const Node* branch = node.find(category)) op.formula.push_back({branch->key, read_code(*branch)});
  }
  for (const std::string_view dtype : dtype_names(op.dtypes)) {
    if (node.find("else") != nullptr || node.find(category_name(dtype)) != nullptr) continue;
    refuse(node.key_at, "the formula does not cover {}: add '{}' or 'else'", dtype, category_name(dtype));
  }
}

void read_options(const Node& entry, Op& op) {
  if (const Node* promote = entry.find("promote")) op.promotes_to_float = read_choice(*promote, {"floating"}) == 0;
  if (const Node* result = entry.find("result")) {
    read_choice(*result, {"bool", "real"});
    op.result = result->text;
  }
  if (const Node* cost = entry.find("cost")) {
    op.cost = parse_integer<int>(cost->scalar()).value_or(0);
    if (op.cost < 1) refuse(cost->at, "'cost' is a whole number from 1 up, not '{}'", cost->text);
  }
  if (const Node* divisor = entry.find("divisor")) {
    Argument& argument = op.signature.arguments[find_argument(op.signature, divisor->scalar(), divisor->at)];
    if (!argument.is_operand()) refuse(divisor->at, "the divisor '{}' is no Tensor or Operand", argument.name);
    argument.divisor = true;
  }
}

void read_if_none(const Node& node, Signature& signature) {
  for (const Node& limit : node.map()) {
    Argument& argument = signature.arguments[find_argument(signature, limit.key, limit.key_at)];
    if (!argument.optional) refuse(limit.key_at, "'{}' is not optional, so it has no 'if_none'", argument.name);
    // YAML's own spellings of the infinities do as well.
    const int position = read_choice(limit, {"lowest", "highest", "-inf", "inf", "-.inf", ".inf"});
    argument.if_none = OPDOCK_LIMIT_LOWEST + (position < 4 ? position : position - 2);
  }
}

void check_argument(const Argument& argument, const Location& at) {
  if (argument.written) refuse(at, "a formula cannot write to '{}'; its in-place form is generated", argument.name);
  if (argument.is_sparse()) refuse(at, "a formula cannot take '{}' as sparse; see the key 'sparse'", argument.name);
  if (!argument.is_tensor_like() && !argument.is_number() && !argument.is_plain()) {
    refuse(at, "a formula cannot take the {} '{}'", spelling(argument.type).yaml, argument.name);
  }
  if (!argument.optional) return;
  if (!argument.is_operand() && !argument.is_number()) {
    refuse(at, "a formula cannot take '{}' as optional; add an overload in which its type is None", argument.name);
  }
  if (argument.if_none == OPDOCK_LIMIT_UNSET) {
    refuse(at, "'{}' is optional, so 'if_none' must say what None means for it", argument.name);
  }
}

void check_signature(const Signature& signature, const Location& at) {
  for (const Argument& argument : signature.arguments) check_argument(argument, at);
  if (std::ranges::none_of(signature.arguments, &Argument::is_operand)) {
    refuse(at, "a formula needs a Tensor or Operand argument");
  }
  if (std::ranges::count_if(signature.arguments, &Argument::is_tensor_like) > OPDOCK_MAX_OPERANDS) {
    refuse(at, "a formula has at most {} tensor arguments", OPDOCK_MAX_OPERANDS);
  }
  if (signature.results.size() != 1 || !signature.results.front().is_new_tensor()) {
    refuse(at, "a formula returns one Tensor");
  }
}

}  // namespace

int read_choice(const Node& node, const std::vector<std::string_view>& known) {
  const auto found = std::ranges::find(known, node.scalar());
  if (found == known.end())
    refuse(node.at, "'{}' cannot be '{}'{}", node.key, node.text, suggest_or_list(node.text, known));
  return static_cast<int>(found - known.begin());
}

void read_elementwise(const Node& entry, Op& op, Mistakes& mistakes) {
  mistakes.attempt([&] { read_formula(entry.require("formula"), op); });
  mistakes.attempt([&] {
    read_options(entry, op);
    check_arithmetic(op);
  });
  mistakes.attempt([&] {
    if (const Node* if_none = entry.find("if_none")) read_if_none(*if_none, op.signature);
    check_signature(op.signature, entry.require("signature").at);
  });
}

}  // namespace opgen
