// The one test that a call pays for captures, traces and observers while there are none.
#pragma once

#include <atomic>
#include <cstdint>

#include "table/op.hpp"

namespace opdock::core {

/// How many things in the process need to see each call.
inline constinit std::atomic<std::int64_t> watcher_count{0};

inline bool is_watched() { return watcher_count.load(std::memory_order_relaxed) != 0; }

/// Counts as one while it lives.
struct Watcher {
  Watcher() { ++watcher_count; }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() { --watcher_count; }
};

/// Where every call enters while is_watched(), on its way to `entry`.
OpdockStatus call_watched(CallFn entry, const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                          OpdockValue* slots) noexcept;

}  // namespace opdock::core
