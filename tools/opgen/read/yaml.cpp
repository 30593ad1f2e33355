// Builds Nodes from yaml-cpp's events. Its own tree lacks merge keys and limits, and lets repeated keys through.
#include "read/yaml.hpp"

#include <yaml-cpp/anchor.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "read/json.hpp"

namespace opgen {
namespace {

using Form = Node::Form;

void expect(const Node& node, Form form) {
  constexpr std::string_view kForms[] = {"nothing", "a single value", "a list", "a map"};
  if (node.form == form) return;
  refuse(node.form == Form::null && !node.key.empty() ? node.key_at : node.at, "expected {}{}, found {}",
         kForms[static_cast<int>(form)], node.key.empty() ? "" : " for '" + node.key + "'",
         kForms[static_cast<int>(node.form)]);
}

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view source, std::string_view file, Mistakes& mistakes)
      : source_(source), file_(file), mistakes_(mistakes) {}

  std::vector<Node> take_documents() { return std::move(documents_); }
  Location locate(const YAML::Mark& mark) const { return {file_, mark.line + 1, mark.column + 1}; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp answers a stray ',' with empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) refuse(locate(mark), "invalid YAML: unexpected text");
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(start(Form::null, mark), anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Node node = start(Form::scalar, mark);
    if (!is_utf8(text)) refuse(node.at, "this text is not UTF-8; save the file as UTF-8");
    if (text.find('\0') != std::string::npos) refuse(node.at, "this text holds a zero byte");
    node.text = text;
    node.quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
    const char opening = std::cmp_less(mark.pos, source_.size()) ? source_[mark.pos] : ' ';
    if (opening == '"' || opening == '\'') ++node.at.column;
    if (opening == '|' || opening == '>') node.at = {file_, node.at.line + 1, 1};
    add(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(locate(mark), "this alias is inside the value that it stands for");
    charge_copy(found->second, open_.size(), locate(mark));
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.emplace_back(start(Form::list, mark), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.emplace_back(start(Form::map, mark), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static void check_depth(std::size_t depth, const Location& at) {
    if (depth > kMaxDepth) refuse(at, "values nest more than {} deep", kMaxDepth);
  }

  Node start(Form form, const YAML::Mark& mark) const {
    Node node;
    node.form = form;
    node.at = locate(mark);
    check_depth(open_.size(), node.at);
    return node;
  }

  void charge_copy(const Node& node, std::size_t depth, const Location& at) {
    check_depth(depth, at);
    copied_ += kBytesPerValue + node.key.size() + node.text.size();
    if (copied_ > kMaxCopiedBytes) refuse(at, "anchors and aliases expand to more than {} MiB", kMaxCopiedBytes >> 20);
    for (const Node& child : node.children) charge_copy(child, depth + 1, at);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge_copy(node, open_.size(), node.at);
      anchors_[anchor] = node;
    }
    (open_.empty() ? documents_ : open_.back().first.children).push_back(std::move(node));
  }

  void close() {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    if (node.form == Form::map) node.children = pair_up(std::move(node.children));
    add(std::move(node), anchor);
  }

  /// Turns alternating keys and values into named children, followed by those that `<<` adds.
  std::vector<Node> pair_up(std::vector<Node> items) {
    std::vector<Node> children;
    std::vector<Node> merged;
    std::set<std::string> keys;
    for (std::size_t index = 0; index + 1 < items.size(); index += 2) {
      const Node& key = items[index];
      Node& value = items[index + 1];
      if (key.form != Form::scalar) refuse(key.at, "a key must be text");
      value.key = key.text;
      value.key_at = key.at;
      mistakes_.attempt([&] {
        if (!keys.insert(key.text).second) refuse(key.at, "the key '{}' is given twice", key.text);
        if (key.text != "<<" || key.quoted) {
          children.push_back(std::move(value));
        } else {
          merged = value.form == Form::list ? value.children : std::vector{value};
        }
      });
    }
    for (const Node& source : merged) {
      for (const Node& child : source.map()) {
        if (keys.insert(child.key).second) children.push_back(child);
      }
    }
    return children;
  }

  std::string_view source_;
  std::string_view file_;
  Mistakes& mistakes_;
  std::vector<Node> documents_;
  std::vector<std::pair<Node, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t copied_ = 0;
  int document_start_ = -1;
};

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

std::vector<Node> parse_yaml(std::string_view source, std::string_view file, Mistakes& mistakes) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  // yaml-cpp counts positions from after the mark.
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  TreeBuilder builder(source, file, mistakes);
  try {
    std::istringstream stream{std::string(source)};
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    refuse(builder.locate(error.mark), "invalid YAML: {}", error.msg);
  }
  return builder.take_documents();
}

}  // namespace opgen
