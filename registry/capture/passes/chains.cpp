// A chain takes the place of its last step, so its other steps run later than recorded. It stays open to more steps
// until one comes that it cannot take in and must precede. No two open chains depend on each other.
#include "capture/passes/chains.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "capture/passes/chain.hpp"
#include "capture/passes/chain_step.hpp"

namespace opdock::core {
namespace {

LastUses find_last_uses(const Graph& graph) {
  constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();
  LastUses last_uses(graph.storages.size(), kNever);
  for (std::int64_t index = 0; index < std::ssize(graph.steps); ++index) {
    for (const Use& use : graph.steps[index].uses) {
      if (graph.storages[use.storage].home == Home::workspace) last_uses[use.storage] = index;
    }
  }
  for (const Use& use : graph.result_uses) last_uses[use.storage] = kNever;
  return last_uses;
}

/// Whether the values that it is given can make it fail.
bool may_fail(const Step& step) {
  if (step.kind != StepKind::block) return step.kind != StepKind::copy;
  if (!step.op->has_divisor || category(step.candidate.dtype) >= Category::floating) return false;
  for (int index = 0; index < step.op->def.arg_count; ++index) {
    const OpdockValue& value = step.args.values()[index];
    const bool may_be_zero = value.kind == OPDOCK_VALUE_TENSOR || value.as.integer == 0;
    if ((step.op->args[index].flags & OPDOCK_ARG_DIVISOR) != 0 && may_be_zero) return true;
  }
  return false;
}

/// Whether the host can tell that it ran, if the replay then fails.
bool leaves_marks(const Graph& graph, const Step& step) {
  return step.has_effects() || std::ranges::any_of(step.uses, [&](const Use& use) {
           return use.writes && !graph.storages[use.storage].is_made_by_replay();
         });
}

class ChainFinder {
 public:
  ChainFinder(const Graph& graph, const LastUses& last_uses)
      : graph_(graph), last_uses_(last_uses), users_(graph.storages.size()) {
    for (std::int64_t index = 0; index < std::ssize(graph.steps); ++index) add(index);
  }

  /// The one whose last step this is; else one with no steps.
  const Chain& ending_at(std::int64_t index) const { return links_[index].chain; }
  bool is_inside_later(std::int64_t index) const { return links_[index].next != index; }

 private:
  /// One per step.
  struct Link {
    Chain chain;
    std::int64_t next;  ///< a later step of its chain, or else itself
    bool is_open;
  };
  /// Steps, of which those in open chains matter.
  using Steps = std::vector<std::int64_t>;
  struct Users {
    std::int64_t writer = -1;
    Steps readers;  ///< since then
  };

  void add(std::int64_t index) {
    const Step& step = graph_.steps[index];
    Chain chain = Chain::of(graph_, index);
    const bool is_elementwise = !chain.steps.empty();
    links_.push_back({std::move(chain), index, is_elementwise});

    // After a failure, the host finds just the writes that came before it.
    const bool fails = may_fail(step);
    const bool marks = leaves_marks(graph_, step);
    if (fails) close_all(marking_);
    if (marks) close_all(failing_);
    if (fails) failing_.push_back(index);
    if (marks) marking_.push_back(index);

    for (const Use& use : step.uses) {
      const Users& users = users_[use.storage];
      if (users.writer >= 0) join_or_close(users.writer, index);
      if (!use.writes) continue;
      for (const std::int64_t reader : users.readers) join_or_close(reader, index);
    }
    for (const Use& use : step.uses) {
      if (use.writes) {
        users_[use.storage] = {.writer = index, .readers = {}};
      } else {
        users_[use.storage].readers.push_back(index);
      }
    }
    links_[index].chain.forget_intermediates(last_uses_);
  }

  Link& last_link(std::int64_t index) {
    while (links_[index].next != index) index = links_[index].next = links_[links_[index].next].next;
    return links_[index];
  }

  void close_all(Steps& steps) {
    for (const std::int64_t index : steps) last_link(index).is_open = false;
    steps.clear();
  }

  void join_or_close(std::int64_t needed, std::int64_t latest) {
    Link& earlier = last_link(needed);
    Link& later = links_[latest];
    if (&earlier == &later || !std::exchange(earlier.is_open, false)) return;
    if (!later.is_open || !earlier.chain.append(later.chain, last_uses_)) return;
    later.chain = std::exchange(earlier.chain, {});
    earlier.next = latest;
  }

  const Graph& graph_;
  const LastUses& last_uses_;
  std::vector<Link> links_;
  std::vector<Users> users_;
  Steps failing_;
  Steps marking_;
};

}  // namespace

std::int64_t fuse_chains(Graph& graph) {
  const LastUses last_uses = find_last_uses(graph);
  const ChainFinder finder(graph, last_uses);
  std::int64_t fused = 0;
  std::vector<Step> steps;
  for (std::int64_t index = 0; index < std::ssize(graph.steps); ++index) {
    if (const Chain& chain = finder.ending_at(index); chain.steps.size() > 1) {
      steps.push_back(make_chain_step(graph, chain, last_uses));
      fused += std::ssize(chain.steps);
    } else if (!finder.is_inside_later(index)) {
      steps.push_back(std::move(graph.steps[index]));
    }
  }
  graph.steps = std::move(steps);
  return fused;
}

}  // namespace opdock::core
