// From the text of a signature to a Signature.
#pragma once

#include <cstddef>
#include <string_view>

#include "mistakes.hpp"
#include "signature/signature.hpp"

namespace opgen {

inline constexpr std::size_t kMaxCodeLength = 4096;

/// Refuses a signature or formula that is too long.
inline void check_code_length(std::string_view text, const Location& at) {
  if (text.size() > kMaxCodeLength) refuse(at, "a signature or formula has at most {} characters", kMaxCodeLength);
}

/// `at` is where `text` starts.
Signature parse_signature(std::string_view text, const Location& at);

/// The default of `argument` that a signature spells as `text`.
Default parse_default(const Argument& argument, std::string_view text, const Location& at);

/// The position of the argument called `name`, which must exist.
std::size_t find_argument(const Signature& signature, std::string_view name, const Location& at);

}  // namespace opgen
