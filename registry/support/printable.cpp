#include "support/printable.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <opdock/error.hpp>

namespace opdock::core {
namespace {

/// The bytes of the printable character that `text` starts with; 0 if it starts with none.
std::size_t character_length(std::string_view text) {
  constexpr std::array<std::uint32_t, 5> kLeast{0, 0, 0xa0, 0x800, 0x10000};  // by length
  const auto first = static_cast<unsigned char>(text.front());
  const std::size_t length = std::countl_one(first);
  if (length == 0) return first >= ' ' && first <= '~' ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = first & (0x7fU >> length);
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3fU);
  }
  return code >= kLeast[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

}  // namespace

std::string printable(std::string_view text, std::size_t most_bytes) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string shown;
  while (!text.empty() && shown.size() < most_bytes) {
    const std::size_t length = character_length(text);
    const auto byte = static_cast<unsigned char>(text.front());
    shown += length > 0 ? text.substr(0, length) : std::string{'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]};
    text.remove_prefix(length > 0 ? length : 1);
  }
  return text.empty() ? shown : shown + "...";
}

std::string in_quotes(std::string_view text) { return to_text("'", printable(text, 200), "'"); }

std::string describe_bytes(std::int64_t bytes) {
  constexpr std::array<const char*, 5> kUnits{" B", " KiB", " MiB", " GiB", " TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return to_text(std::round(amount * 10) / 10, kUnits[unit]);
}

}  // namespace opdock::core
