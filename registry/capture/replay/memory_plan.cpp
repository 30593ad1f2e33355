#include "capture/replay/memory_plan.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

/// Hands out the best-fitting gaps of one block, which grows when there is none.
class Arena {
 public:
  explicit Arena(Device device) : alignment_(device.is_cpu() ? 64 : 256) {}

  std::int64_t size() const { return size_; }

  std::int64_t take(std::int64_t bytes) {
    bytes = rounded(bytes);
    const auto best = by_size_.lower_bound({bytes, 0});
    if (best == by_size_.end()) {
      const std::int64_t offset = merge_with_gap_before(size_);
      size_ = offset + bytes;
      return offset;
    }
    const auto [room, offset] = *best;
    remove(offset, room);
    if (room > bytes) insert(offset + bytes, room - bytes);
    return offset;
  }

  void give_back(std::int64_t offset, std::int64_t bytes) {
    std::int64_t end = offset + rounded(bytes);
    if (const auto after = by_offset_.find(end); after != by_offset_.end()) {
      end += after->second;
      remove(after->first, after->second);
    }
    offset = merge_with_gap_before(offset);
    insert(offset, end - offset);
  }

 private:
  std::int64_t rounded(std::int64_t bytes) const {
    return divide_up(std::max<std::int64_t>(bytes, 1), alignment_) * alignment_;
  }

  /// Removes the gap that ends at `offset`, if any, and gives its start.
  std::int64_t merge_with_gap_before(std::int64_t offset) {
    const auto after = by_offset_.lower_bound(offset);
    if (after == by_offset_.begin()) return offset;
    const auto [start, bytes] = *std::prev(after);
    if (start + bytes != offset) return offset;
    remove(start, bytes);
    return start;
  }

  void insert(std::int64_t offset, std::int64_t bytes) {
    by_offset_.emplace(offset, bytes);
    by_size_.emplace(bytes, offset);
  }
  void remove(std::int64_t offset, std::int64_t bytes) {
    by_offset_.erase(offset);
    by_size_.erase({bytes, offset});
  }

  std::int64_t alignment_;
  std::int64_t size_ = 0;
  std::map<std::int64_t, std::int64_t> by_offset_;
  std::set<std::pair<std::int64_t, std::int64_t>> by_size_;
};

bool works_in_place(const Step& step) {
  if (step.kind == StepKind::fused) return step.fusion->works_in_place();
  return (step.kind == StepKind::block || step.kind == StepKind::kernel) && step.op->is(OPDOCK_OP_ELEMENTWISE);
}

bool are_alike(const Use& a, const Use& b) { return a.offset() == b.offset() && has_same_geometry(a.view, b.view); }

class Planner {
 public:
  Planner(const Graph& graph, MemoryPlan& plan) : graph_(graph), plan_(plan), lives_(graph.storages.size()) {
    for (const Step& step : graph.steps) {
      for (const Use& use : step.uses) {
        lives_[use.storage].last = &step;
        // An allocation that holds sparse indices is read-only.
        lives_[use.storage].needs_own_block |= step.args.has_sparse();
      }
    }
  }

  void place(const Step& step) {
    for (const Use& use : step.uses) {
      if (graph_.storages[use.storage].home == Home::workspace && plan_.places[use.storage].block < 0) {
        plan_.places[use.storage] = place_for(step, use);
      }
    }
    for (const Use& use : step.uses) {
      Life& life = lives_[use.storage];
      if (life.last != &step || !std::exchange(life.holds_room, false)) continue;
      const auto [block, offset] = plan_.places[use.storage];
      arenas_.at(block).give_back(offset, graph_.storages[use.storage].bytes);
    }
  }

 private:
  struct Life {
    const Step* last = nullptr;
    bool needs_own_block = false;
    bool holds_room = false;  ///< in an arena
  };

  MemoryPlan::Place place_for(const Step& step, const Use& use) {
    const Storage& storage = graph_.storages[use.storage];
    if (lives_[use.storage].needs_own_block) return {.block = add_block(storage.device, storage.bytes)};
    lives_[use.storage].holds_room = true;
    if (const std::optional<StorageId> operand = replaceable_operand(step, use)) {
      lives_[*operand].holds_room = false;
      return plan_.places[*operand];
    }
    const std::int32_t block = arena_on(storage.device);
    Arena& arena = arenas_.at(block);
    const std::int64_t offset = arena.take(storage.bytes);
    plan_.blocks[block].bytes = arena.size();
    return {.block = block, .offset = offset};
  }

  std::optional<StorageId> replaceable_operand(const Step& step, const Use& result) const {
    if (!works_in_place(step) || result.reads || !graph_.covers(result)) return std::nullopt;
    const auto is_replaceable = [&](const Use& operand) {
      const Life& life = lives_[operand.storage];
      return operand.storage != result.storage && life.last == &step && life.holds_room && are_alike(operand, result) &&
             graph_.covers(operand) && operand.view.device() == result.view.device() &&
             std::ranges::all_of(step.uses, [&](const Use& other) {
               return other.storage != operand.storage || (!other.writes && are_alike(other, operand));
             });
    };
    const auto found = std::ranges::find_if(step.uses, is_replaceable);
    return found != step.uses.end() ? std::optional(found->storage) : std::nullopt;
  }

  std::int32_t add_block(Device device, std::int64_t bytes) {
    plan_.blocks.push_back({.device = device, .bytes = bytes});
    return static_cast<std::int32_t>(plan_.blocks.size() - 1);
  }

  std::int32_t arena_on(Device device) {
    for (const auto& [block, arena] : arenas_) {
      if (plan_.blocks[block].device == device) return block;
    }
    return arenas_.emplace(add_block(device, 0), device).first->first;
  }

  const Graph& graph_;
  MemoryPlan& plan_;
  std::vector<Life> lives_;
  std::map<std::int32_t, Arena> arenas_;  ///< by block
};

}  // namespace

MemoryPlan::MemoryPlan(const Graph& graph) : places(graph.storages.size()) {
  Planner planner(graph, *this);
  for (const Step& step : graph.steps) planner.place(step);
}

std::int64_t MemoryPlan::total_bytes() const {
  std::int64_t total = 0;
  for (const Block& block : blocks) total += block.bytes;
  return total;
}

}  // namespace opdock::core
