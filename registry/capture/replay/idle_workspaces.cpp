#include "capture/replay/idle_workspaces.hpp"

#include <mutex>
#include <utility>

#include "capture/replay/replay.hpp"
#include "support/fork.hpp"

namespace opdock::core {
namespace {

/// Guards the list of plans, and their chains. Nothing else is locked under it.
constinit ForkSafeMutex plans_mutex;
constinit IdleWorkspaces* first_plan = nullptr;

constinit std::atomic<std::int64_t> kept_bytes = 0;
constinit std::atomic<std::int64_t> kept_limit = std::int64_t{4} << 30;

void destroy_chain(Workspace* chain) noexcept {
  while (chain != nullptr) delete std::exchange(chain, chain->share.next_idle);
}

Workspace* chain_before(Workspace* workspace, Workspace* chain) noexcept {
  workspace->share.next_idle = chain;
  return workspace;
}

}  // namespace

IdleWorkspaces::Share::~Share() { kept_bytes -= bytes; }

IdleWorkspaces::IdleWorkspaces() {
  const std::scoped_lock lock(plans_mutex);
  next_plan_ = std::exchange(first_plan, this);
  if (next_plan_ != nullptr) next_plan_->previous_plan_ = this;
}

IdleWorkspaces::~IdleWorkspaces() {
  std::unique_lock lock(plans_mutex);
  (previous_plan_ != nullptr ? previous_plan_->next_plan_ : first_plan) = next_plan_;
  if (next_plan_ != nullptr) next_plan_->previous_plan_ = previous_plan_;
  Workspace* const chain = take_all(nullptr);
  lock.unlock();
  destroy_chain(chain);
}

std::unique_ptr<Workspace> IdleWorkspaces::take() noexcept {
  Workspace* workspace = first_.exchange(nullptr, std::memory_order_acquire);
  if (workspace == nullptr) {
    const std::scoped_lock lock(plans_mutex);
    if (further_ != nullptr) workspace = std::exchange(further_, further_->share.next_idle);
  }
  return std::unique_ptr<Workspace>(workspace);
}

void IdleWorkspaces::keep(std::unique_ptr<Workspace> workspace, std::int64_t bytes) noexcept {
  if (workspace->share.bytes == 0) kept_bytes += workspace->share.bytes = bytes + std::int64_t{sizeof(Workspace)};
  const std::int64_t limit = kept_limit.load(std::memory_order_relaxed);
  if (kept_bytes.load(std::memory_order_relaxed) > limit) [[unlikely]] {
    // Plans that are no longer replayed must not hold the room for good.
    if (workspace->share.bytes <= limit) empty_all();
    if (kept_bytes > limit) return;
  }
  if (Workspace* const other = first_.exchange(workspace.release(), std::memory_order_acq_rel)) {
    const std::scoped_lock lock(plans_mutex);
    further_ = chain_before(other, further_);
  }
}

Workspace* IdleWorkspaces::take_all(Workspace* others) noexcept {
  if (Workspace* const first = first_.exchange(nullptr, std::memory_order_acquire))
    others = chain_before(first, others);
  while (further_ != nullptr) others = chain_before(std::exchange(further_, further_->share.next_idle), others);
  return others;
}

void IdleWorkspaces::empty_all() noexcept {
  Workspace* chain = nullptr;
  std::unique_lock lock(plans_mutex);
  for (IdleWorkspaces* plan = first_plan; plan != nullptr; plan = plan->next_plan_) chain = plan->take_all(chain);
  lock.unlock();
  destroy_chain(chain);
}

OpdockCacheDef IdleWorkspaces::cache() {
  return {.struct_size = sizeof(OpdockCacheDef),
          .name = "plans.workspaces",
          .unit = "bytes",
          .context = nullptr,
          .size = [](void* /*context*/) { return kept_bytes.load(); },
          .limit = [](void* /*context*/) { return kept_limit.load(); },
          .set_limit =
              [](void* /*context*/, std::int64_t bytes) {
                kept_limit = bytes;
                if (kept_bytes > bytes) empty_all();
              },
          .empty = [](void* /*context*/) { empty_all(); }};
}

}  // namespace opdock::core
