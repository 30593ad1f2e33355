// Small string helpers, and the quoting that keeps users' text from becoming code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opgen {

using Strings = std::vector<std::string>;

std::string join(const Strings& parts, std::string_view separator = ", ");
std::string_view trimmed(std::string_view text);
std::string upper_case(std::string_view text);
/// "rounding_mode" gives "RoundingMode".
std::string camel_case(std::string_view text);
/// With a space in place of each control character.
std::string one_line(std::string_view text);

/// A C and C++ string literal, in ASCII.
std::string string_literal(std::string_view text);
/// Lines of `///` comment, each ending in a newline.
std::string doc_comment(std::string_view text);
/// One line of Markdown that shows as `text` does, but for its `code spans`, which stay code spans.
std::string markdown_text(std::string_view text);
/// A fenced Markdown code block.
std::string markdown_block(std::string_view text);

}  // namespace opgen
