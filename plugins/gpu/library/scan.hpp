// The vendor's scan: CUB's or rocPRIM's. It serves only integers, as its order of additions changes from run to run.
#pragma once

#include <cstdint>
#include <opdock/gpu/queue.hpp>

namespace opdock::gpu {

/// Queues the running sums of `count` > 0 integers, each with its own element. They wrap. `sums` may be `terms`.
void scan(Queue& queue, const std::uint64_t* terms, std::uint64_t* sums, std::int64_t count);

}  // namespace opdock::gpu
