// String helpers and quoting.
#include "text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace opgen {
namespace {

bool is_control(unsigned char letter) { return letter < ' ' || letter == 0x7f; }
char to_upper(unsigned char letter) { return static_cast<char>(std::toupper(letter)); }

/// The length of the code span, between single backticks, with which `text` starts; 0 if there is none.
std::size_t code_span_length(std::string_view text) {
  if (!text.starts_with('`')) return 0;
  const std::size_t close = text.find('`', 1);
  if (close == std::string_view::npos || close == 1 || text.substr(close).starts_with("``")) return 0;
  return close + 1;
}

}  // namespace

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string upper_case(std::string_view text) {
  std::string upper;
  for (const char letter : text) upper += to_upper(letter);
  return upper;
}

std::string camel_case(std::string_view text) {
  std::string camel;
  char previous = '_';
  for (const char letter : text) {
    if (letter != '_') camel += previous == '_' ? to_upper(letter) : letter;
    previous = letter;
  }
  return camel;
}

std::string one_line(std::string_view text) {
  std::string line;
  for (const char letter : text) line += is_control(letter) ? ' ' : letter;
  return line;
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool starts_trigraph = letter == '?' && literal.back() == '?';
    if (letter == '\n') {
      literal += "\\n";
    } else if (is_control(byte) || byte > 0x7f) {
      literal += fmt::format("\\{:03o}", byte);
    } else {
      if (letter == '"' || letter == '\\' || starts_trigraph) literal += '\\';
      literal += letter;
    }
  }
  return literal + '"';
}

std::string doc_comment(std::string_view text) {
  std::string comment;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string line(trimmed("/// " + one_line(text.substr(0, length))));
    // A backslash at the end, or its trigraph, would make the next line part of the comment.
    comment += line + (line.ends_with('\\') || line.ends_with("?\?/") ? " //\n" : "\n");
    text.remove_prefix(length);
  }
  return comment;
}

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>&|~#$";
  const std::string line(trimmed(one_line(text)));
  // A list starts with '-' or '+', or with digits and then '.' or ')'.
  const std::size_t marker = line.find_first_not_of("0123456789");
  const std::string_view list_markers = marker == 0 ? "-+" : ".)";
  std::string markdown;
  for (std::size_t index = 0; index < line.size(); ++index) {
    const std::size_t span = markdown.ends_with('`') ? 0 : code_span_length(std::string_view(line).substr(index));
    if (span > 0) {
      markdown += line.substr(index, span);
      index += span - 1;
      continue;
    }
    const bool starts_list = index == marker && list_markers.find(line[index]) != std::string_view::npos;
    if (starts_list || kMarkup.find(line[index]) != std::string_view::npos) markdown += '\\';
    markdown += line[index];
  }
  return markdown;
}

std::string markdown_block(std::string_view text) {
  std::size_t fence = 3;
  std::size_t run = 0;
  for (const char letter : text) {
    run = letter == '`' ? run + 1 : 0;
    fence = std::max(fence, run + 1);
  }
  return fmt::format("{0}\n{1}\n{0}\n", std::string(fence, '`'), text);
}

}  // namespace opgen
