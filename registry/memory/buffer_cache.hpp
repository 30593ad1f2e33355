// Large freed buffers, kept up to a limit: fresh pages cost more to fault in than most ops cost to run.
#pragma once

#include <opdock/caches.h>

#include <cstddef>

namespace opdock::core {

/// Release it with std::free. If the system has no memory, the cache is emptied before MemoryError is thrown.
void* allocate_from_system(std::size_t bytes);

/// The most recently returned buffer of exactly this size, which is the likeliest to be in cache, or a new one.
void* take_buffer(std::size_t bytes);
void return_buffer(void* memory, std::size_t bytes) noexcept;

OpdockCacheDef cpu_buffers();
std::size_t cached_bytes() noexcept;

}  // namespace opdock::core
