// Finds what a formula calls, and slips that C++ would accept, from its tokens alone.
#include <algorithm>
#include <utility>

#include "read/read.hpp"
#include "signature/dtypes.hpp"
#include "signature/names.hpp"

namespace opgen {
namespace {

using Tokens = std::vector<std::string_view>;
using OperatorOp = std::pair<std::string_view, std::string_view>;

constexpr OperatorOp kUnary[] = {{"-", "neg"}, {"!", "logical_not"}, {"~", "bitwise_not"}};
constexpr OperatorOp kComparisons[] = {{"==", "eq"}, {"!=", "ne"}, {"<", "lt"},
                                       {"<=", "le"}, {">", "gt"},  {">=", "ge"}};
constexpr OperatorOp kArithmetic[] = {{"+", "add"},         {"-", "sub"},        {"*", "mul"},        {"/", "div"},
                                      {"&", "bitwise_and"}, {"|", "bitwise_or"}, {"^", "bitwise_xor"}};

template <std::size_t Size>
std::string_view op_of(std::string_view token, const OperatorOp (&table)[Size]) {
  const auto* found = std::ranges::find(table, token, &OperatorOp::first);
  return found == std::end(table) ? "" : found->second;
}

bool is_digit(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '9'; }
bool is_number(std::string_view token) { return is_digit(token.starts_with('.') ? token.substr(1) : token); }
bool is_name(std::string_view token) { return !leading_word(token).empty() && !is_number(token); }
bool is_constant(std::string_view token) { return is_number(token) || token.find("::") != std::string_view::npos; }

std::size_t number_length(std::string_view text) {
  const std::string_view exponents = text.starts_with("0x") ? "pP" : "eE";
  std::size_t length = 0;
  while (true) {
    length += leading_word(text.substr(length)).size();
    const std::string_view next = text.substr(length, 1);
    const bool is_sign = (next == "+" || next == "-") && exponents.find(text[length - 1]) != std::string_view::npos;
    if (next != "." && next != "'" && !is_sign) return length;
    ++length;
  }
}

/// The length of `<...>` at the start of `text` if it can only be template arguments, else 0.
std::size_t template_arguments_length(std::string_view text) {
  if (!text.starts_with('<')) return 0;
  const std::size_t close = text.find_first_of("<>()?&|=", 1);
  if (close == std::string_view::npos || text[close] != '>') return 0;
  const std::string_view after = text.substr(close + 1);
  return after.starts_with('(') || after.starts_with("::") || leading_word(text.substr(1)).size() + 1 == close
             ? close + 1
             : 0;
}

/// A name takes in its qualifiers and its template arguments.
std::size_t name_length(std::string_view text) {
  std::size_t length = 0;
  while (true) {
    length += leading_word(text.substr(length)).size();
    length += template_arguments_length(text.substr(length));
    if (!text.substr(length).starts_with("::")) return length;
    length += 2;
  }
}

std::size_t token_length(std::string_view text) {
  if (is_number(text)) return number_length(text);
  if (is_name(text)) return name_length(text);
  constexpr std::string_view kPairs[] = {"==", "!=", "<=", ">=", "&&", "||", "<<", ">>"};
  return std::ranges::count(kPairs, text.substr(0, 2)) > 0 ? 2 : 1;
}

/// With two empty tokens before the first and one after the last, so that each has neighbours.
Tokens tokenise(std::string_view text) {
  Tokens tokens(2);
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(tokens.back().size()))) {
    tokens.push_back(text.substr(0, token_length(text)));
  }
  tokens.emplace_back();
  return tokens;
}

/// The op that the token at `index` stands for. An operator that is clearly on plain C++ values stands for none.
std::string_view operator_op(const Tokens& tokens, std::size_t index, const Signature& signature) {
  const auto is_plain = [&](std::string_view token) {
    const auto argument = std::ranges::find(signature.arguments, token, &Argument::name);
    return argument == signature.arguments.end() ? is_constant(token) : argument->is_plain();
  };
  const std::string_view left = tokens[index - 1];
  const bool follows_value = left == ")" || is_name(left) || is_number(left);
  if (!follows_value) return is_plain(tokens[index + 1]) ? "" : op_of(tokens[index], kUnary);
  const std::string_view comparison = op_of(tokens[index], kComparisons);
  if (comparison.empty()) return op_of(tokens[index], kArithmetic);
  const bool on_plain_values = op_of(tokens[index - 2], kArithmetic).empty() && is_plain(left) &&
                               is_plain(tokens[index + 1]) && op_of(tokens[index + 2], kArithmetic).empty();
  return on_plain_values ? "" : comparison;
}

Location place_of(std::string_view token, const Word& code) {
  return code.at.after(std::string_view(code.text).substr(0, token.data() - code.text.data()));
}

bool is_fraction(std::string_view token) {
  return is_number(token) && !token.starts_with("0x") && token.find_first_of(".eE") != std::string_view::npos;
}

/// Whether `branch` is compiled for some dtype of `category`.
bool serves(const Op& op, const FormulaBranch& branch, std::string_view category) {
  const auto chosen = std::ranges::find(op.formula, category, &FormulaBranch::category);
  return branch.category == (chosen != op.formula.end() ? category : "else") &&
         std::ranges::count(dtype_names(op.dtypes), category, category_name) > 0;
}

}  // namespace

void check_arithmetic(const Op& op) {
  constexpr std::string_view kAdvice = "add 'promote: floating', or give 'integer' a formula of its own";
  for (const FormulaBranch& branch : op.formula) {
    const bool on_integers = !op.promotes_to_float && serves(op, branch, "integer");
    const Tokens tokens = tokenise(branch.code.text);
    for (std::size_t index = 2; index + 1 < tokens.size(); ++index) {
      const std::string_view token = tokens[index];
      if (on_integers && is_fraction(token)) {
        refuse(place_of(token, branch.code), "{} would be cut to an integer for integer dtypes; {}", token, kAdvice);
      }
      // Lanes truncate, and the op `div` of the decomposition gives floats.
      if (on_integers && token == "/" && !op.primitive) {
        refuse(place_of(token, branch.code), "'/' is ambiguous for integer dtypes; use floor_divide, {}", kAdvice);
      }
      if (token == "^" && is_number(tokens[index + 1]) && serves(op, branch, "floating")) {
        refuse(place_of(token, branch.code), "'^' is an exclusive or; for a power, use pow");
      }
    }
  }
}

FormulaCalls scan_formula(const Op& op) {
  FormulaCalls calls;
  for (const auto& [category, code] : op.formula) {
    const Tokens tokens = tokenise(code.text);
    for (std::size_t index = 2; index + 1 < tokens.size(); ++index) {
      const std::string_view token = tokens[index];
      const Location at = place_of(token, code);
      if (is_name(token)) {
        const std::string_view name = token.ends_with('>') ? token.substr(0, token.rfind('<')) : token;
        const bool is_conversion = name == "V" || is_cpp_keyword(name);
        if (tokens[index + 1] == "(" && !is_conversion) calls.functions.push_back({std::string(name), at});
      } else if (const std::string_view name = operator_op(tokens, index, op.signature); !name.empty()) {
        calls.operators.push_back({std::string(name), at});
      }
    }
  }
  return calls;
}

}  // namespace opgen
