// Numbers in YAML values and in signatures.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <system_error>

#include "mistakes.hpp"

namespace opgen {

/// Decimal, or with the prefix 0x or 0o; nothing if `text` is anything else or does not fit.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  if (text.find('-', 1) != std::string_view::npos) return std::nullopt;  // from_chars would take "+-1" and "0x-1"
  int base = 10;
  if (text.starts_with("0x") || text.starts_with("0o")) {
    base = text[1] == 'x' ? 16 : 8;
    text.remove_prefix(2);
  } else if (text.starts_with('+')) {
    text.remove_prefix(1);
  }
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// A finite decimal number; nothing if `text` is anything else. Refuses one that a double cannot hold.
inline std::optional<double> parse_real(std::string_view text, const Location& at) {
  if (text.find_first_not_of("0123456789+-.eE") != std::string_view::npos) return std::nullopt;
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  if (error != std::errc()) refuse(at, "the number {} is outside the range of float64", text);
  return value;
}

}  // namespace opgen
