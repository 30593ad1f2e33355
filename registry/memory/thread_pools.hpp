// The threads' free lists as a cache that hosts can reach. pool.cpp implements it.
#pragma once

#include <opdock/caches.h>

namespace opdock::core {

/// Only its own thread may touch a pool. So the size is that of the caller's; and a new limit, or an emptying, reaches
/// the caller and its workers at once, and any other thread when one of its lists is next empty or full.
OpdockCacheDef thread_pools();

}  // namespace opdock::core
