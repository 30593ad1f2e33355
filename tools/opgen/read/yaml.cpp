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

/// Where the text of a scalar starts, given that it is `written` so at `at`.
Location start_of_text(std::string_view written, const Location& at) {
  if (written.starts_with('"') || written.starts_with('\'')) return at.after("\"");
  if (!written.starts_with('|') && !written.starts_with('>')) return at;
  const std::size_t first_letter = written.find_first_not_of(" \r\n", written.find('\n'));
  return first_letter == std::string_view::npos ? at
                                                : Location{at.file, at.line}.after(written.substr(0, first_letter));
}

void check_depth(std::size_t depth, const Location& at) {
  if (depth > kMaxDepth) refuse(at, "values nest more than {} deep", kMaxDepth);
}

/// yaml-cpp reads all of a bracketed value before it reports any of it, which for millions of brackets takes seconds.
/// This count also sees those in text, such as "[0, 1)", so it stops only far past the limit.
void check_brackets(std::string_view source, std::string_view file) {
  std::size_t depth = 0;
  for (std::size_t index = 0; index < source.size(); ++index) {
    const char letter = source[index];
    if (letter == '[' || letter == '{') ++depth;
    if ((letter == ']' || letter == '}' || letter == ')') && depth > 0) --depth;
    if (depth > 100 * kMaxDepth) check_depth(depth, Location{file}.after(source.substr(0, index)));
  }
}

std::string likely_cause(const std::string& syntax_error, std::string_view source) {
  const std::size_t no_break_space = source.find("\xc2\xa0");
  if (no_break_space != std::string_view::npos) {
    return fmt::format("; line {} has a no-break space, which YAML does not take for a space",
                       Location{}.after(source.substr(0, no_break_space)).line);
  }
  if (syntax_error != YAML::ErrorMsg::MAP_VALUE && syntax_error != YAML::ErrorMsg::ANCHOR_NOT_FOUND) return "";
  return "; check the indentation, and quote a value that holds ': ' or starts with '!' or '&'";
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
    const std::string_view written = source_.substr(std::min<std::size_t>(mark.pos, source_.size()));
    // Read as a tag, the start of the formula `!isnan(input) & other` would silently be lost.
    if (written.starts_with('!') && !tag.starts_with("tag:yaml.org,")) {
      refuse(node.at, "YAML reads a leading '!' as a tag; put the value in quotes");
    }
    node.at = start_of_text(written, node.at);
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

std::vector<Node> parse_yaml(std::string source, std::string_view file, Mistakes& mistakes) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  // yaml-cpp would read these, but its positions would then point at other text.
  if (source.starts_with("\xff\xfe") || source.starts_with("\xfe\xff") || source.find('\0') < 2) {
    refuse({file}, "the file is in UTF-16 or UTF-32; save it as UTF-8");
  }
  // yaml-cpp counts positions from after the mark, and does not know that a lone CR ends a line.
  if (source.starts_with(kByteOrderMark)) source.erase(0, kByteOrderMark.size());
  if (source.find('\n') == std::string::npos) std::ranges::replace(source, '\r', '\n');
  check_brackets(source, file);
  TreeBuilder builder(source, file, mistakes);
  try {
    std::istringstream stream(source);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    refuse(builder.locate(error.mark), "invalid YAML: {}{}", error.msg, likely_cause(error.msg, source));
  }
  return builder.take_documents();
}

}  // namespace opgen
