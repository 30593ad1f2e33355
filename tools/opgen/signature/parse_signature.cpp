// Parses `(TYPE name, TYPE name = DEFAULT, *, ...) -> RESULT`.
#include <algorithm>
#include <utility>

#include "signature/names.hpp"
#include "signature/numbers.hpp"
#include "signature/parse.hpp"

namespace opgen {
namespace {

class SignatureParser {
 public:
  SignatureParser(std::string_view text, const Location& at) : text_(text), rest_(text), start_(at) {}

  Signature parse() {
    check_code_length(text_, start_);
    signature_.text = trimmed(one_line(text_));
    expect("(");
    if (!take(")")) {
      do parse_argument();
      while (take(","));
      expect(")", "',' or ')'");
    }
    expect("->");
    const bool is_tuple = take("(");
    do parse_result(is_tuple);
    while (is_tuple && take(","));
    if (is_tuple) expect(")", "',' or ')'");
    if (is_tuple && signature_.results.size() == 1) refuse(here(), "a lone result has no parentheses and no name");
    if (!trimmed(rest_).empty()) refuse_unexpected("nothing after the result");
    return std::move(signature_);
  }

 private:
  /// Skips spaces, and gives the place of what follows them.
  Location here() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return start_.after(text_.substr(0, text_.size() - rest_.size()));
  }

  std::string_view advance(std::size_t length) {
    const std::string_view passed = rest_.substr(0, length);
    rest_.remove_prefix(passed.size());
    return passed;
  }

  bool take(std::string_view token) {
    here();
    return rest_.starts_with(token) && !advance(token.size()).empty();
  }

  std::string_view take_word() {
    here();
    return advance(leading_word(rest_).size());
  }

  std::string_view take_until(std::string_view stops) { return trimmed(advance(rest_.find_first_of(stops))); }

  [[noreturn]] void refuse_unexpected(std::string_view wanted) {
    const Location at = here();
    refuse(at, "in the signature, expected {}, found {}", wanted,
           rest_.empty() ? "its end" : fmt::format("'{:.20}'", rest_));
  }

  void expect(std::string_view token, std::string_view wanted = {}) {
    if (!take(token)) refuse_unexpected(wanted.empty() ? fmt::format("'{}'", token) : wanted);
  }

  void parse_choices(Argument& argument) {
    expect("[");
    Strings enumerators;
    do {
      const Location at = here();
      const std::string choice(take_until("|]"));
      check_cpp_name(enumerator(choice), "a choice", at);
      if (std::ranges::count(enumerators, enumerator(choice)) > 0) refuse(at, "the choice '{}' is repeated", choice);
      enumerators.push_back(enumerator(choice));
      argument.choices.push_back(choice);
    } while (take("|"));
    expect("]");
  }

  void parse_repeat(Argument& argument) {
    const Location at = here();
    argument.repeat = parse_integer<int>(take_word()).value_or(0);
    if (argument.repeat < 1 || argument.repeat > OPDOCK_MAX_RANK) {
      refuse(at, "the N of int[N] is from 1 to {}", OPDOCK_MAX_RANK);
    }
    expect("]");
  }

  static void set_type(Argument& argument, const std::string& name, const Location& at) {
    std::vector<std::string_view> known;
    known.reserve(kSpellings.size());
    for (const Spelling& one : kSpellings) known.push_back(one.yaml);
    for (const SparseType& one : kSparseTypes) {
      known.push_back(one.yaml);
      if (one.yaml == name) argument.layouts = one.layouts;
    }
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) refuse(at, "unknown type '{}'{}", name, suggest_or_list(name, known));
    if (!argument.is_sparse()) argument.type = static_cast<Type>(found - known.begin());
  }

  Argument parse_type(bool of_result = false) {
    const Location at = here();
    std::string name(take_word());
    if (name.empty()) refuse_unexpected("a type");
    Argument argument;
    argument.written = take("!");
    argument.optional_items = name == "int" && rest_.starts_with("?[") && take("?");
    if (name != "Choice" && take("[")) {
      if (name != "int") {
        argument.repeat = of_result && take("1") ? 1 : 0;
        expect("]");
      } else if (!take("]")) {
        parse_repeat(argument);
      }
      name += "[]";
    }
    set_type(argument, name, at);
    if (argument.type == Type::choice) parse_choices(argument);
    if (take("!")) refuse(at, "only Tensor takes '!', and a list of those is Tensor![]");
    argument.optional = take("?");
    if (argument.is_sparse() && (argument.written || argument.optional)) refuse(at, "{} takes no '!' or '?'", name);
    if (argument.written && !name.starts_with("Tensor") && !argument.is_sparse()) refuse(at, "only Tensor takes '!'");
    if (argument.optional && argument.type == Type::none) refuse(at, "None takes no '?'");
    return argument;
  }

  void parse_name(Argument& argument, const std::vector<Argument>& earlier, std::string_view what) {
    const Location at = here();
    argument.name = take_word();
    if (argument.name.empty()) refuse_unexpected(fmt::format("the name of {}", what));
    check_public_name(argument.name, what, at);
    if (std::ranges::count(earlier, argument.name, &Argument::name) > 0) {
      refuse(at, "the name '{}' is repeated", argument.name);
    }
  }

  void parse_argument() {
    if (!keyword_only_ && take("*")) {
      keyword_only_ = true;
      expect(",", "',' and a keyword-only argument");
    }
    std::vector<Argument>& arguments = signature_.arguments;
    const Location at = here();
    if (arguments.size() == OPDOCK_MAX_ARGS) refuse(at, "an op has at most {} arguments", OPDOCK_MAX_ARGS);
    Argument argument = parse_type();
    if (argument.type == Type::generator && std::ranges::count(arguments, Type::generator, &Argument::type) > 0) {
      refuse(at, "an op has at most one Generator");
    }
    argument.keyword_only = keyword_only_;
    parse_name(argument, arguments, "an argument");
    if (argument.name == "out") refuse(at, "'out' cannot name an argument: in Python, out= is where results go");
    if (argument.type == Type::choice) check_public_name(camel_case(argument.name), "the enum of a Choice", at);
    if (take("=")) {
      const Location default_at = here();
      const std::string_view text = rest_.starts_with('[') ? advance(rest_.find(']') + 1) : take_until(",)");
      argument.default_value = parse_default(argument, text, default_at);
    } else if (!keyword_only_ && !arguments.empty() && arguments.back().default_value) {
      refuse(at, "'{}' is required but follows a default; give it one, or put '*' before it", argument.name);
    }
    arguments.push_back(std::move(argument));
  }

  void parse_result(bool in_tuple) {
    std::vector<Argument>& results = signature_.results;
    const Location at = here();
    if (results.size() == OPDOCK_MAX_RESULTS) refuse(at, "an op has at most {} results", OPDOCK_MAX_RESULTS);
    Argument result = parse_type(true);
    constexpr Type kResultTypes[] = {Type::tensor, Type::tensors, Type::boolean, Type::scalar};
    if (result.optional || std::ranges::count(kResultTypes, result.type) == 0) {
      refuse(at, "a result is Tensor, Tensor[], either with '!', bool or Scalar");
    }
    if (result.written && in_tuple) refuse(at, "Tensor! cannot be part of a tuple");
    const auto returned = std::ranges::find_if(signature_.arguments, &Argument::written);
    if (result.written && (returned == signature_.arguments.end() || returned->type != result.type)) {
      refuse(at, "a written result needs an argument of that type, as the first that is written");
    }
    if (in_tuple && !leading_word(trimmed(rest_)).empty()) parse_name(result, results, "a result");
    results.push_back(std::move(result));
  }

  std::string_view text_;
  std::string_view rest_;
  Location start_;
  bool keyword_only_ = false;
  Signature signature_;
};

}  // namespace

Signature parse_signature(std::string_view text, const Location& at) { return SignatureParser(text, at).parse(); }

std::size_t find_argument(const Signature& signature, std::string_view name, const Location& at) {
  const std::vector<std::string_view> names = signature.argument_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) refuse(at, "unknown argument '{}'{}", name, suggest_or_list(name, names));
  return found - names.begin();
}

}  // namespace opgen
