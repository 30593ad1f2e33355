// The processor that the process runs on, and its threads.
#pragma once

#include <opdock/opdock.h>

#include <cstdint>

namespace opdock::core {

std::int32_t cpu_isa() noexcept;
std::int64_t last_level_cache_bytes() noexcept;

std::int32_t thread_count() noexcept;
void set_thread_count(std::int32_t count);
void run_in_parallel(std::int64_t count, std::int64_t grain, OpdockRangeFn body, void* context) noexcept;

}  // namespace opdock::core
