#include "files/quoted.hpp"

namespace opdock::core {
namespace {

std::string quote(std::string_view text, bool is_utf8) {
  constexpr std::size_t kMostShown = 200;
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string result = "'";
  for (const unsigned char byte : text) {
    const bool continues_character = is_utf8 && (byte & 0xc0) == 0x80;
    if (result.size() > kMostShown && !continues_character) return result + "...'";
    if ((byte >= ' ' && byte <= '~') || (is_utf8 && byte >= 0x80)) {
      result += static_cast<char>(byte);
    } else {
      result += {'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]};
    }
  }
  return result + "'";
}

}  // namespace

std::string quoted_name(std::string_view name) { return quote(name, true); }
std::string quoted_bytes(std::string_view bytes) { return quote(bytes, false); }

}  // namespace opdock::core
