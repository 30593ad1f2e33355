// Sizes by which kernels cut and share their work.
#pragma once

#include <opdock/plugin.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <opdock/dims.hpp>

namespace opdock::cpu {

inline constexpr std::int64_t kCacheLineBytes = 64;
/// Work is counted in the bytes that could be summed, in the cache, in the same time. This much is worth a thread.
inline constexpr std::int64_t kBytesPerThread = 192 << 10;

/// The grain for `parallel_for` of tasks that are each `task_bytes` of work.
constexpr std::int64_t grain_for(std::int64_t task_bytes) {
  return divide_up(kBytesPerThread, std::max<std::int64_t>(task_bytes, 1));
}

/// The hints with which to write a result, for a kernel that reads and writes `bytes` in all.
constexpr std::uint32_t hints_for(std::int64_t bytes) { return bytes > (32 << 20) ? OPDOCK_HINT_STREAM : 0; }

/// Each thread calls this after its last write with `hints`.
inline void finish_writes(std::uint32_t hints) {
  if (hints != 0) std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace opdock::cpu
