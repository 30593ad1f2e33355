// Parses the default values in signatures.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "signature/dtypes.hpp"
#include "signature/numbers.hpp"
#include "signature/parse.hpp"

namespace opgen {
namespace {

/// A C++ literal for `text` as a `type`, which is boolean, integer or real.
std::optional<std::string> literal(Type type, std::string_view text, const Location& at) {
  if (type == Type::boolean) {
    if (text == "True" || text == "true") return "true";
    if (text == "False" || text == "false") return "false";
  } else if (type == Type::integer) {
    const auto integer = parse_integer<std::int64_t>(text);
    if (integer == std::numeric_limits<std::int64_t>::min()) return "INT64_MIN";
    if (integer) return fmt::to_string(*integer);
  } else {
    if (text == "inf") return "std::numeric_limits<double>::infinity()";
    if (text == "-inf") return "-std::numeric_limits<double>::infinity()";
    if (text == "nan") return "std::numeric_limits<double>::quiet_NaN()";
    if (const auto real = parse_real(text, at)) {
      const std::string digits = fmt::to_string(*real);
      return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
    }
  }
  return std::nullopt;
}

std::optional<Default> first_that_fits(std::initializer_list<Type> types, std::string_view text, const Location& at) {
  for (const Type type : types) {
    if (const auto item = literal(type, text, at)) return Default{type, {*item}};
  }
  return std::nullopt;
}

std::optional<Default> parse_list(const Argument& argument, std::string_view text, const Location& at) {
  const Type item_type = argument.type == Type::integers ? Type::integer : Type::real;
  if (!text.starts_with('[')) {
    const auto lone = argument.repeat > 0 ? literal(item_type, text, at) : std::nullopt;
    return lone ? std::optional(Default{argument.type, Strings(argument.repeat, *lone)}) : std::nullopt;
  }
  Default list{argument.type, {}};
  for (text = trimmed(text.substr(1, text.size() - 2)); !text.empty();) {
    const std::size_t comma = text.find(',');
    const auto item = literal(item_type, trimmed(text.substr(0, comma)), at);
    if (!item) return std::nullopt;
    list.items.push_back(*item);
    text = comma == std::string_view::npos ? "" : text.substr(comma + 1);
  }
  return list;
}

Default parse_name(Type type, std::string_view text, const std::vector<std::string_view>& known, const Location& at) {
  const bool quoted = text.size() > 1 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  if (quoted) text = text.substr(1, text.size() - 2);
  if (std::ranges::count(known, text) == 0) {
    refuse(at, "unknown {} '{}'{}", type == Type::dtype ? "dtype" : "choice", text, suggest_or_list(text, known));
  }
  return {type, {std::string(text)}};
}

std::optional<Default> parse_value(const Argument& argument, std::string_view text, const Location& at) {
  switch (argument.type) {
    case Type::boolean:
    case Type::integer:
    case Type::real: return first_that_fits({argument.type}, text, at);
    case Type::operand:
    case Type::scalar: return first_that_fits({Type::boolean, Type::integer, Type::real}, text, at);
    case Type::integers:
    case Type::reals: return parse_list(argument, text, at);
    case Type::choice: return parse_name(Type::choice, text, {argument.choices.begin(), argument.choices.end()}, at);
    case Type::dtype: return parse_name(Type::dtype, text, dtype_names(), at);
    default: refuse(at, "the only default that a {} can have is None", spelling(argument.type).yaml);
  }
}

}  // namespace

Default parse_default(const Argument& argument, std::string_view text, const Location& at) {
  const std::string_view type = spelling(argument.type).yaml;
  if (text == "None") {
    if (argument.optional || argument.type == Type::none) return {};
    refuse(at, "'{}' defaults to None, so its type needs a '?' after it", argument.name);
  }
  const std::optional<Default> value = parse_value(argument, text, at);
  if (!value) refuse(at, "the default '{}' of '{}' is not of type {}", text, argument.name, type);
  return *value;
}

}  // namespace opgen
