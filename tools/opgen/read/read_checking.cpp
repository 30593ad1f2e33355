// Reads the keys that say how an op is checked.
#include <algorithm>

#include "read/json.hpp"
#include "read/read.hpp"

namespace opgen {
namespace {

/// Checks an example, and writes it as a call.
std::string read_example(const Node& example, const Signature& signature) {
  std::vector<std::string_view> known = signature.argument_names();
  if (std::ranges::count(known, "result") > 0) {
    refuse(example.at, "'result' cannot name an argument of an op with examples: it names what they give");
  }
  known.emplace_back("result");
  example.check_keys(known);
  Strings given;
  for (const Argument& argument : signature.arguments) {
    if (const Node* value = example.find(argument.name)) {
      given.push_back(argument.name + "=" + to_json(*value));
    } else if (!argument.default_value) {
      refuse(example.at, "the example lacks the argument '{}'", argument.name);
    }
  }
  return fmt::format("({}) -> {}", join(given), to_json(example.require("result")));
}

}  // namespace

void read_checking(const Node& entry, Op& op, Mistakes& mistakes) {
  bool valid = mistakes.attempt([&] {
    const Node* bound = entry.find("bound");
    if (bound == nullptr) return;
    bound->require("reason").scalar();
    const Node* ulp = bound->find("ulp");
    op.exact = ulp != nullptr && ulp->text == "0" && bound->find("input_eps") == nullptr;
  });
  if (const Node* examples = entry.find("examples")) {
    for (const Node& example : examples->list()) {
      valid &= mistakes.attempt([&] { op.examples.push_back(read_example(example, op.signature)); });
    }
  }
  if (!valid) return;
  Strings members;
  for (const std::string_view key : {"examples", "samples", "bound", "oracle"}) {
    if (const Node* value = entry.find(key)) members.push_back(fmt::format("\"{}\": {}", key, to_json(*value)));
  }
  op.checking = "{" + join(members) + "}";
}

}  // namespace opgen
