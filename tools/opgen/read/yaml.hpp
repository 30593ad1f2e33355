// A YAML file as a tree in which aliases and merge keys are resolved, and every value knows its place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mistakes.hpp"

namespace opgen {

inline constexpr std::size_t kMaxFileBytes = 4 << 20;
inline constexpr std::size_t kMaxDepth = 64;
/// What anchors and aliases may copy in one file, where a value counts as its text and kBytesPerValue.
inline constexpr std::size_t kMaxCopiedBytes = 8 << 20;
inline constexpr std::size_t kBytesPerValue = 16;

struct Node {
  enum class Form : std::uint8_t { null, scalar, list, map };

  Form form = Form::null;
  bool quoted = false;  ///< so the scalar is a string, whatever it looks like
  Location at;          ///< for a scalar, where its text starts
  std::string text;
  std::vector<Node> children;
  std::string key;  ///< of a map's child
  Location key_at;

  /// The child of a map called `name`, or null.
  const Node* find(std::string_view name) const;

  // These refuse a node of any other form.
  const std::string& scalar() const;
  const std::vector<Node>& list() const;
  const std::vector<Node>& map() const;
  const Node& require(std::string_view name) const;
  /// Refuses a map that has a key other than `known`.
  void check_keys(const std::vector<std::string_view>& known) const;
};

/// The documents in `source`, which is the text of `file`. Repeated keys go to `mistakes`; any other mistake is thrown.
std::vector<Node> parse_yaml(std::string source, std::string_view file, Mistakes& mistakes);

}  // namespace opgen
