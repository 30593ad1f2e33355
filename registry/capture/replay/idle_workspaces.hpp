// The workspaces that a plan keeps between replays. Those of all plans are one cache, with one limit.
#pragma once

#include <opdock/caches.h>

#include <atomic>
#include <cstdint>
#include <memory>

namespace opdock::core {

struct Workspace;

/// Any thread may call any function, and none allocates.
class IdleWorkspaces {
 public:
  IdleWorkspaces();
  IdleWorkspaces(const IdleWorkspaces&) = delete;
  IdleWorkspaces& operator=(const IdleWorkspaces&) = delete;
  ~IdleWorkspaces();

  /// Null if there is none.
  std::unique_ptr<Workspace> take() noexcept;
  /// If its `bytes` do not fit under the limit, the idle ones of all plans go; or if that would not help, it does.
  void keep(std::unique_ptr<Workspace> workspace, std::int64_t bytes) noexcept;

  static OpdockCacheDef cache();

  /// A workspace counts from when it is first kept until it is destroyed, so that replays write to nothing shared.
  struct Share {
    Share() = default;
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share();

    std::int64_t bytes = 0;
    Workspace* next_idle = nullptr;
  };

 private:
  /// Puts them all in front of the chain `others`. It needs the lock.
  Workspace* take_all(Workspace* others) noexcept;
  static void empty_all() noexcept;

  std::atomic<Workspace*> first_{nullptr};  ///< needs no lock
  Workspace* further_ = nullptr;            ///< a chain
  IdleWorkspaces* previous_plan_ = nullptr;
  IdleWorkspaces* next_plan_ = nullptr;
};

}  // namespace opdock::core
