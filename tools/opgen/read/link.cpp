// Resolves the names by which ops refer to each other, and refuses cycles.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "read/read.hpp"
#include "signature/names.hpp"

namespace opgen {
namespace {

constexpr int kMaxCost = 1 << 20;

/// For each op, those that it leads to.
using Graph = std::map<const Op*, std::vector<Op*>>;

/// Calls `finish` on each op after those that it leads to, or refuses a cycle.
template <class Finish>
void walk(const std::vector<Op*>& ops, Graph& graph, std::string_view what, Finish finish) {
  std::map<const Op*, bool> finished;  // false while on the path
  std::vector<std::pair<Op*, std::size_t>> path;
  const auto enter = [&](Op* op) {
    const auto [state, is_new] = finished.emplace(op, false);
    if (is_new) path.emplace_back(op, 0);
    if (is_new || state->second) return;
    std::string cycle;
    for (const auto& [step, next] : path) {
      if (step == op || !cycle.empty()) cycle += step->full_name() + " -> ";
    }
    refuse(op->name.at, "{} form a cycle: {}{}", what, cycle, op->full_name());
  };
  for (Op* root : ops) {
    for (enter(root); !path.empty();) {
      auto& [op, next] = path.back();
      if (next < graph[op].size()) {
        enter(graph[op][next++]);
      } else {
        finish(*op);
        finished[op] = true;
        path.pop_back();
      }
    }
  }
}

class Linker {
 public:
  explicit Linker(Mistakes& mistakes) : mistakes_(mistakes) {}

  void add(Pack& pack) {
    for (Family& family : pack.families) {
      add_helpers(family.formulas_source);
      for (Op& op : family.ops) {
        op.scope = pack.is_built_in() ? "" : pack.name + "::";
        ops_.push_back(&op);
        mistakes_.attempt([&] { declare(op.full_name(), op.name.at, op); });
        for (const Word& alias : op.aliases) mistakes_.attempt([&] { declare(op.scope + alias.text, alias.at, op); });
      }
    }
  }

  void link() {
    for (Op* op : ops_) mistakes_.attempt([&] { join_overloads(*op); });
    for (Op* op : ops_) link_references(*op);
    mistakes_.attempt([&] { walk(ops_, replacements_, "the replacements of deprecated ops", [](Op& /*op*/) {}); });
    mistakes_.attempt([&] { walk(ops_, uses_, "the ops' uses", [&](Op& op) { work_out_cost(op); }); });
  }

 private:
  struct Declaration {
    Op* op;
    Location at;
  };

  /// Any word before a parenthesis in a formulas header may be a function that it defines.
  void add_helpers(std::string_view source) {
    while (!source.empty()) {
      const std::string_view word = leading_word(source);
      if (source.substr(word.size()).starts_with('(')) helpers_.insert(word);
      source.remove_prefix(std::max<std::size_t>(word.size(), 1));
    }
  }

  void declare(const std::string& name, const Location& at, Op& op) {
    const auto [found, is_new] = declared_.emplace(name, Declaration{&op, at});
    if (is_new) return;
    const bool may_overload = name == op.scope + op.name.text && name == found->second.op->full_name();
    refuse(at, "'{}' is already defined at {}{}", name, to_text(found->second.at),
           may_overload ? "; a further signature needs an 'overload' label" : "");
  }

  Op* find(const std::string& full_name) const {
    const auto found = declared_.find(full_name);
    return found == declared_.end() ? nullptr : found->second.op;
  }

  /// An op of the user's own pack comes before a built-in one, but `name` never means the user itself if it need not.
  Op* resolve(const Op& user, const std::string& name) const {
    if (name.starts_with("opdock::")) return find(name.substr(name.find("::") + 2));
    Op* own = find(user.scope + name);
    Op* other = find(name);
    return own == nullptr || (own == &user && other != nullptr) ? other : own;
  }

  std::string suggest_op(const Op& user, std::string_view name) const {
    std::vector<std::string_view> known;
    known.reserve(declared_.size());
    for (const auto& [full_name, declaration] : declared_) {
      known.push_back(std::string_view(full_name).substr(full_name.starts_with(user.scope) ? user.scope.size() : 0));
    }
    return suggest(name, known);
  }

  Op& require(const Op& user, const Word& name, std::string_view key) const {
    Op* op = resolve(user, name.text);
    if (op == nullptr) refuse(name.at, "unknown op '{}' in '{}'{}", name.text, key, suggest_op(user, name.text));
    return *op;
  }

  void join_overloads(Op& op) {
    op.names = {op.name};
    op.names.insert(op.names.end(), op.aliases.begin(), op.aliases.end());
    if (op.label.empty()) return;
    const Op* first = find(op.scope + op.name.text);
    if (first == nullptr || first->name.text != op.name.text) {
      refuse(op.name.at, "the overload '{}' needs an op '{}' with no 'overload' label", op.full_name(), op.name.text);
    }
    if (first->name.at.file == op.name.at.file && first > &op) {
      refuse(op.name.at, "the overload '{}' must come after the op '{}'", op.full_name(), op.name.text);
    }
    op.names.insert(op.names.end(), first->aliases.begin(), first->aliases.end());
    overloaded_.insert(first);
  }

  void add_use(Op& op, Op& used) {
    // An op that names itself means one of its other overloads, if it has any.
    if (&used == &op && overloaded_.contains(&op)) return;
    if (!edges_.emplace(&op, &used).second) return;
    op.uses.push_back(used.full_name());
    uses_[&op].push_back(&used);
  }

  /// Over tensors, argument-dependent lookup finds only built-in stubs, and an outside one of the same name is a rival.
  void borrow_name(Op& op, const std::string& name, const Op& used) const {
    if (!op.decomposes_by_formula() || op.scope.empty() || find(op.scope + name) == nullptr) return;
    if (leading_word(name) == name) op.borrowed_names.push_back((used.scope.empty() ? "opdock::" : used.scope) + name);
  }

  void link_call(Op& op, const Word& call) {
    if (call.text == op.name.text) op.calls_own_name = true;
    if (op.primitive) return;
    if (Op* used = resolve(op, call.text)) {
      add_use(op, *used);
      borrow_name(op, call.text, *used);
    } else if (leading_word(call.text) == call.text && !helpers_.contains(call.text)) {
      refuse(call.at, "the formula calls '{}', which is neither an op nor in a _formulas.hpp beside the YAML{}",
             call.text, suggest_op(op, call.text));
    }
  }

  void link_references(Op& op) {
    const FormulaCalls calls = scan_formula(op);
    for (const Word& call : calls.functions) mistakes_.attempt([&] { link_call(op, call); });
    for (const Word& call : calls.operators) {
      Op* used = find(call.text);
      if (used != nullptr && !op.primitive) add_use(op, *used);
    }
    for (const Word& name : op.listed_uses) {
      mistakes_.attempt([&] {
        Op& used = require(op, name, "uses");
        add_use(op, used);
        borrow_name(op, name.text, used);
      });
    }
    if (!op.deprecated) return;
    mistakes_.attempt([&] {
      Op& replacement = require(op, op.deprecated->use, "deprecated");
      op.replacement = replacement.full_name();
      replacements_[&op].push_back(&replacement);
    });
  }

  void work_out_cost(Op& op) {
    if (op.cost > 0) return;
    for (const Op* used : uses_[&op]) op.cost = std::min(op.cost + std::min(used->cost, kMaxCost), kMaxCost);
    op.cost = std::max(op.cost, 1);
  }

  Mistakes& mistakes_;
  std::vector<Op*> ops_;
  std::map<std::string, Declaration> declared_;
  std::set<std::string_view> helpers_;
  std::set<const Op*> overloaded_;
  std::set<std::pair<const Op*, const Op*>> edges_;
  Graph uses_;
  Graph replacements_;
};

}  // namespace

void link(Pack& pack, Pack& imported, Mistakes& mistakes) {
  Linker linker(mistakes);
  linker.add(imported);
  linker.add(pack);
  linker.link();
}

}  // namespace opgen
