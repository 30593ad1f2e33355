// `scan`, through CUB.
#include <cstddef>
#include <cstdint>
#include <cub/device/device_scan.cuh>

#include "library/scan.hpp"

namespace opdock::gpu {

void scan(Queue& queue, const std::uint64_t* terms, std::uint64_t* sums, std::int64_t count) {
  std::size_t bytes = 0;
  const auto call = [&](void* scratch) {
    auto* const stream = static_cast<cudaStream_t>(queue.stream());
    queue.check(cub::DeviceScan::InclusiveSum(scratch, bytes, terms, sums, count, stream), "a scan");
  };
  call(nullptr);  // only sets `bytes`
  call(queue.scratch({static_cast<std::int64_t>(bytes)}, DType::uint8).raw_data());
}

}  // namespace opdock::gpu
