// Which names generated code can carry.
#pragma once

#include <cstddef>
#include <string_view>

#include "mistakes.hpp"

namespace opgen {

inline constexpr std::size_t kMaxNameLength = 128;

/// The letters, digits and underscores with which `text` starts.
std::string_view leading_word(std::string_view text);

bool is_cpp_keyword(std::string_view name);

// Each of these refuses what the one before it does, and more. `what` says what is named: "an op".

/// A name must be an identifier that starts with a letter.
void check_identifier(std::string_view name, std::string_view what, const Location& at);
/// It must be no keyword or macro of C or C++.
void check_cpp_name(std::string_view name, std::string_view what, const Location& at);
/// It must be no keyword of Python, and no name that generated code needs for itself.
void check_public_name(std::string_view name, std::string_view what, const Location& at);
/// It must be free for a namespace at global scope.
void check_pack_name(std::string_view name, const Location& at);

}  // namespace opgen
