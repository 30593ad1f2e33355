// Reading a Node as the form that it must have.
#include <algorithm>

#include "read/yaml.hpp"

namespace opgen {
namespace {

void expect(const Node& node, Node::Form form) {
  constexpr std::string_view kForms[] = {"nothing", "a single value", "a list", "a map"};
  if (node.form == form) return;
  refuse(node.form == Node::Form::null && !node.key.empty() ? node.key_at : node.at, "expected {}{}, found {}",
         kForms[static_cast<int>(form)], node.key.empty() ? "" : " for '" + node.key + "'",
         kForms[static_cast<int>(node.form)]);
}

}  // namespace

const Node* Node::find(std::string_view name) const {
  const auto found = std::ranges::find(map(), name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

const std::string& Node::scalar() const {
  expect(*this, Form::scalar);
  return text;
}

const std::vector<Node>& Node::list() const {
  expect(*this, Form::list);
  return children;
}

const std::vector<Node>& Node::map() const {
  expect(*this, Form::map);
  return children;
}

const Node& Node::require(std::string_view name) const {
  const Node* child = find(name);
  if (child == nullptr) refuse(at, "the key '{}' is missing", name);
  return *child;
}

void Node::check_keys(const std::vector<std::string_view>& known) const {
  for (const Node& child : map()) {
    if (std::ranges::count(known, child.key) > 0) continue;
    refuse(child.key_at, "unknown key '{}'{}", child.key, suggest_or_list(child.key, known));
  }
}

}  // namespace opgen
