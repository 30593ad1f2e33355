// The only file that includes the JSON library, which is slow to compile.
#include "read/json.hpp"

#include <cstdint>
#include <nlohmann/json.hpp>

#include "signature/numbers.hpp"
#include "text.hpp"

namespace opgen {
namespace {

nlohmann::json typed_value(const Node& scalar) {
  const std::string& text = scalar.text;
  if (scalar.quoted) return text;
  const std::string upper = upper_case(text);
  if (upper == "TRUE" || upper == "FALSE") return upper == "TRUE";
  if (upper == ".NAN") return "nan";
  if (upper == ".INF" || upper == "+.INF") return "inf";
  if (upper == "-.INF") return "-inf";
  if (const auto integer = parse_integer<std::int64_t>(text)) return *integer;
  if (const auto integer = parse_integer<std::uint64_t>(text)) return *integer;
  if (const auto real = parse_real(text, scalar.at)) return *real;
  return text;
}

}  // namespace

std::string to_json(const Node& node) {
  if (node.form == Node::Form::null) return "null";
  if (node.form == Node::Form::scalar) return typed_value(node).dump();
  const bool is_map = node.form == Node::Form::map;
  Strings members;
  for (const Node& child : node.children) {
    members.push_back((is_map ? nlohmann::json(child.key).dump() + ": " : "") + to_json(child));
  }
  return is_map ? "{" + join(members) + "}" : "[" + join(members) + "]";
}

bool is_utf8(const std::string& text) {
  try {
    return !nlohmann::json(text).dump().empty();
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

}  // namespace opgen
