// Telling a lack of memory, which passes, from the system's other errors, which are the fault of a file.
#pragma once

#include <cerrno>
#include <opdock/error.hpp>
#include <system_error>

namespace opdock::core {

/// Throws `parts` and the system's words for `code`: as MemoryError for ENOMEM, and otherwise as `E`.
template <class E, class... Parts>
[[noreturn]] void fail_with_errno(int code, const Parts&... parts) {
  const std::string message = to_text(parts..., std::generic_category().message(code));
  if (code == ENOMEM) throw MemoryError(message);
  throw E(message);
}

}  // namespace opdock::core
