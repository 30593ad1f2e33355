// `scan`, for the simulator.
#include "library/scan.hpp"

#include <cstdint>
#include <numeric>

#include "enqueue.hpp"

namespace opdock::gpu {

void scan(Queue& queue, const std::uint64_t* terms, std::uint64_t* sums, std::int64_t count) {
  enqueue(queue, [=] { std::inclusive_scan(terms, terms + count, sums); });
}

}  // namespace opdock::gpu
