#include "capture/passes/chain.hpp"

#include <algorithm>
#include <opdock/overlap.hpp>
#include <utility>

#include "loop/tiling.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

/// Keeps a chain's numbers in cache, and bounds the time that a step takes to add.
constexpr std::size_t kLongestChain = 256;

/// Adds a later touch. False if it is another view of memory that one of the two writes.
bool add_touch(const Chain& chain, std::vector<Chain::Touch>& touches, const Chain::Touch& added) {
  Chain::Touch* same = nullptr;
  for (Chain::Touch& touch : touches) {
    if (touch.use->storage != added.use->storage) continue;
    if (chain.are_same(*touch.use, *added.use)) {
      same = &touch;
    } else if ((touch.written || added.written) && may_overlap(touch.use->view, added.use->view)) {
      return false;
    }
  }
  if (same == nullptr) {
    touches.push_back(added);
  } else {
    same->written |= added.written;
  }
  return true;
}

}  // namespace

Chain Chain::of(const Graph& graph, std::int64_t index) {
  const Step& step = graph.steps[index];
  if ((step.kind != StepKind::block && step.kind != StepKind::copy) || step.has_effects()) return {};
  const Use& target = target_of(step);
  if (target.view.numel() == 0 || may_repeat_elements(target.view)) return {};

  Chain chain{.steps = {index}, .touches = {}, .walked = &target.view};
  const auto add = [&](const Use& use, bool writes) {
    chain.takes_any_shape &= chain.is_flat(use) || use.view.numel() == 1;
    return use.view.device().is_cpu() && add_touch(chain, chain.touches, {&use, !writes, writes});
  };
  const bool fits = std::ranges::all_of(sources_of(step), [&](const Use& use) { return add(use, false); });
  return fits && add(target, true) ? chain : Chain{};
}

bool Chain::append(const Chain& later, const LastUses& last_uses) {
  const bool reshapes = (takes_any_shape || later.takes_any_shape) && walked->numel() == later.walked->numel();
  if (!(reshapes || walked->shape() == later.walked->shape())) return false;
  if (steps.size() + later.steps.size() > kLongestChain) return false;

  std::vector<Touch> joined = touches;
  for (const Touch& touch : later.touches) {
    if (!add_touch(*this, joined, touch)) return false;
  }
  int operands = 0;
  for (const Touch& touch : joined) {
    operands += (touch.loaded ? 1 : 0) + (touch.written && last_uses[touch.use->storage] > later.steps.back() ? 1 : 0);
  }
  if (operands > Tiling::kMaxOperands) return false;

  touches = std::move(joined);
  steps.insert(steps.end(), later.steps.begin(), later.steps.end());
  if (takes_any_shape) walked = later.walked;
  takes_any_shape &= later.takes_any_shape;
  return true;
}

void Chain::forget_intermediates(const LastUses& last_uses) {
  std::erase_if(touches, [&](const Touch& touch) { return !touch.loaded && !must_store(touch, last_uses); });
}

bool Chain::are_same(const Use& a, const Use& b) const {
  if (a.storage != b.storage || a.offset() != b.offset() || a.view.dtype() != b.view.dtype()) return false;
  if (is_flat(a) && is_flat(b)) return true;
  return a.view.shape() == b.view.shape() && a.view.strides() == b.view.strides();
}

}  // namespace opdock::core
