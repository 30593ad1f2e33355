// Elementwise steps that can be computed together, element by element, and the views that they touch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "capture/graph.hpp"

namespace opdock::core {

/// What an elementwise step writes.
inline const Use& target_of(const Step& step) {
  return step.kind == StepKind::copy ? step.uses.front() : step.uses.back();
}
/// And the tensors that it reads, in the order of its arguments.
inline std::span<const Use> sources_of(const Step& step) {
  return std::span(step.uses).subspan(step.kind == StepKind::copy ? 1 : 0, step.uses.size() - 1);
}

/// Per storage, the index of the last step that uses it; past the end for one that outlives the replay.
using LastUses = std::vector<std::int64_t>;

struct Chain {
  /// A view, however many steps use it.
  struct Touch {
    const Use* use;
    bool loaded;  ///< read before the chain writes it
    bool written;
  };

  /// Has no steps unless step `index` is elementwise, on the CPU, and can be computed in any order of elements.
  static Chain of(const Graph& graph, std::int64_t index);

  /// Adds `later`, whose last step is the latest so far. If they cannot run as one, returns false and changes nothing.
  bool append(const Chain& later, const LastUses& last_uses);

  /// Drops the touches that are neither loaded nor stored. Call it once the latest step has joined all that it can.
  void forget_intermediates(const LastUses& last_uses);

  /// Whether the walk finds the same element at each index of the two.
  bool are_same(const Use& a, const Use& b) const;
  /// Whether the view has an element for each index of the walk, in row-major order, so that its shape does not matter.
  bool is_flat(const Use& use) const { return use.view.is_contiguous() && use.view.numel() == walked->numel(); }
  bool must_store(const Touch& touch, const LastUses& last_uses) const {
    return touch.written && last_uses[touch.use->storage] > steps.back();
  }

  std::vector<std::int64_t> steps;  ///< in an order in which they can run; the last is the latest
  std::vector<Touch> touches;
  const Tensor* walked = nullptr;  ///< for its shape
  bool takes_any_shape = true;     ///< every view is flat, or has one element
};

}  // namespace opdock::core
