// Text from a file, made fit for a one-line message.
#pragma once

#include <string>
#include <string_view>

namespace opdock::core {

/// For UTF-8.
std::string quoted_name(std::string_view name);

/// For anything: only ASCII shows as itself.
std::string quoted_bytes(std::string_view bytes);

}  // namespace opdock::core
