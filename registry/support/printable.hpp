// Text and sizes, made fit for a line of a report.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace opdock::core {

/// With control characters and bytes that are not UTF-8 as `\xNN`, and cut short past `most_bytes`.
std::string printable(std::string_view text, std::size_t most_bytes = 500);

/// For a name, or other bytes, from a file.
std::string in_quotes(std::string_view text);

/// Such as "96 B" or "1.5 MiB".
std::string describe_bytes(std::int64_t bytes);

}  // namespace opdock::core
