// Reads one YAML entry: which keys it may have, and the keys that all kinds of op share.
#include <algorithm>

#include "read/json.hpp"
#include "read/read.hpp"
#include "signature/dtypes.hpp"
#include "signature/names.hpp"
#include "signature/parse.hpp"

namespace opgen {
namespace {

constexpr unsigned bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }
constexpr unsigned kElementwise = bit(Kind::elementwise);
constexpr unsigned kGeneral = bit(Kind::general);
constexpr unsigned kComposite = bit(Kind::composite);
constexpr unsigned kAll = kElementwise | kGeneral | kComposite;

struct Key {
  std::string_view name;
  unsigned kinds;
};

constexpr Key kKeys[] = {
    {"op", kAll},
    {"overload", kAll},
    {"doc", kAll},
    {"signature", kAll},
    {"aliases", kAll},
    {"method", kAll},
    {"deprecated", kAll},
    {"uses", kAll},
    {"examples", kAll},
    {"samples", kAll},
    {"bound", kAll},
    {"oracle", kAll},
    {"dtypes", kElementwise | kGeneral},
    {"primitive", kElementwise | kGeneral},
    {"formula", kElementwise},
    {"promote", kElementwise},
    {"result", kElementwise},
    {"divisor", kElementwise},
    {"if_none", kElementwise},
    {"check", kElementwise},
    {"cost", kElementwise},
    {"sparse", kElementwise},
    {"sparse_aliases", kElementwise},
    {"shape", kGeneral},
    {"decompose", kGeneral},
    {"collective", kGeneral | kComposite},
    {"compose", kComposite},
    {"view", kComposite},
};

const Key& find_key(const Node& child) {
  std::vector<std::string_view> known;
  for (const Key& key : kKeys) {
    if (key.name == child.key) return key;
    known.push_back(key.name);
  }
  refuse(child.key_at, "unknown key '{}'{}", child.key, suggest_or_list(child.key, known));
}

/// The child that says which kind of op `entry` is.
const Node& defining_key(const Node& entry) {
  const Node* found = nullptr;
  for (const Node& child : entry.map()) {
    if (child.key != "formula" && child.key != "shape" && child.key != "compose" && child.key != "view") continue;
    if (found != nullptr) refuse(child.key_at, "an op cannot have both '{}' and '{}'", found->key, child.key);
    found = &child;
  }
  if (found == nullptr) refuse(entry.at, "an op needs one of the keys 'formula', 'shape', 'compose' and 'view'");
  return *found;
}

Kind kind_of(const Node& defining) {
  if (defining.key == "formula") return Kind::elementwise;
  return defining.key == "shape" ? Kind::general : Kind::composite;
}

bool read_flag(const Node& entry, std::string_view key, bool fallback) {
  const Node* node = entry.find(key);
  if (node == nullptr) return fallback;
  const std::string value = to_json(*node);
  if (value != "true" && value != "false") refuse(node->key_at, "'{}' is true or false, not {}", key, value);
  return value == "true";
}

Word read_word(const Node& node) { return {node.scalar(), node.at}; }

/// A list of words, or one alone.
std::vector<Word> read_words(const Node* node) {
  std::vector<Word> words;
  if (node == nullptr) return words;
  if (node->form == Node::Form::scalar) return {read_word(*node)};
  for (const Node& item : node->list()) words.push_back(read_word(item));
  return words;
}

std::string read_function(const Node& entry, std::string_view key) {
  const Node* node = entry.find(key);
  if (node == nullptr) return {};
  check_cpp_name(node->scalar(), "a function", node->at);
  return node->text;
}

void read_names(const Node& entry, Op& op) {
  op.name = read_word(entry.require("op"));
  check_public_name(op.name.text, "an op", op.name.at);
  if (const Node* label = entry.find("overload")) {
    check_identifier(label->scalar(), "an overload", label->at);
    op.label = label->text;
  }
  op.aliases = read_words(entry.find("aliases"));
  for (const Word& alias : op.aliases) check_public_name(alias.text, "an alias", alias.at);
}

void read_description(const Node& entry, Op& op) {
  const Node& doc = entry.require("doc");
  op.doc = trimmed(doc.scalar());
  if (op.doc.empty()) refuse(doc.key_at, "'doc' is empty");
  op.method = read_flag(entry, "method", true);
  op.collective = read_flag(entry, "collective", false);
  if (const Node* deprecated = entry.find("deprecated")) {
    deprecated->check_keys({"since", "use"});
    op.deprecated = {deprecated->require("since").scalar(), read_word(deprecated->require("use"))};
  }
}

OpdockDTypeSet read_dtypes(const Node& node) {
  OpdockDTypeSet set = 0;
  for (const Word& name : read_words(&node)) set |= dtype_set(name.text, name.at);
  if (set == 0) refuse(node.at, "'dtypes' is empty");
  return set;
}

void read_functions(const Node& entry, const Node& defining, Op& op) {
  op.primitive = read_flag(entry, "primitive", false);
  op.listed_uses = read_words(entry.find("uses"));
  op.shape = read_function(entry, "shape");
  op.check = read_function(entry, "check");
  op.decompose = read_function(entry, op.kind == Kind::composite ? defining.key : "decompose");
  for (const std::string_view key : {"decompose", "uses"}) {
    const Node* node = entry.find(key);
    if (op.primitive && node != nullptr) refuse(node->key_at, "a primitive op has no decomposition, so no '{}'", key);
    if (!op.primitive && node == nullptr && op.kind == Kind::general) {
      refuse(entry.at, "the key '{}' is missing: an op with 'shape' has 'decompose' and 'uses', or 'primitive: true'",
             key);
    }
  }
}

void read_signature(const Node& node, Op& op) {
  op.signature = parse_signature(node.scalar(), node.at);
  const auto& [text, arguments, results] = op.signature;
  const auto is_tensor = [](const Argument& one) { return one.type == Type::tensor; };
  if (op.kind == Kind::general && !results.front().written && !std::ranges::all_of(results, is_tensor)) {
    refuse(node.at, "only an op with 'compose' or 'view' returns anything but Tensor");
  }
  if (op.kind == Kind::general && std::ranges::any_of(results, &Argument::is_sparse)) {
    refuse(node.at, "only an op with 'compose' or 'view' returns a sparse tensor");
  }
  if (op.view && (arguments.empty() || !is_tensor(arguments.front()))) {
    refuse(node.at, "the first argument of a view is a Tensor");
  }
}

}  // namespace

Op read_op(const Node& entry, Mistakes& mistakes) {
  Op op;
  if (entry.form != Node::Form::map) refuse(entry.at, "expected an op: a map with 'op', 'doc', 'signature' and more");
  // A misspelt key would also be reported as a missing one.
  bool spelt_right = true;
  for (const Node& child : entry.map()) spelt_right &= mistakes.attempt([&] { find_key(child); });
  if (!spelt_right) return op;

  const Node& defining = defining_key(entry);
  op.kind = kind_of(defining);
  op.view = defining.key == "view";
  for (const Node& child : entry.map()) {
    mistakes.attempt([&] {
      if ((find_key(child).kinds & bit(op.kind)) != 0) return;
      refuse(child.key_at, "an op with '{}' cannot have '{}'", defining.key, child.key);
    });
  }
  mistakes.attempt([&] { read_names(entry, op); });
  mistakes.attempt([&] { read_description(entry, op); });
  mistakes.attempt([&] { read_functions(entry, defining, op); });
  mistakes.attempt(
      [&] { op.dtypes = op.kind == Kind::composite ? dtype_set("all") : read_dtypes(entry.require("dtypes")); });
  read_signature(entry.require("signature"), op);
  if (op.kind == Kind::elementwise) read_elementwise(entry, op, mistakes);
  read_checking(entry, op, mistakes);
  return op;
}

}  // namespace opgen
