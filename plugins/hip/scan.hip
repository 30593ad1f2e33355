// `scan`, through rocPRIM.
#include <hip/hip_runtime.h>

#include <chrono>  // rocPRIM 5.2 uses this and <iostream> without including them
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <rocprim/device/device_scan.hpp>

#include "library/scan.hpp"

namespace opdock::gpu {

void scan(Queue& queue, const std::uint64_t* terms, std::uint64_t* sums, std::int64_t count) {
  std::size_t bytes = 0;
  const auto call = [&](void* scratch) {
    auto* const stream = static_cast<hipStream_t>(queue.stream());
    queue.check(rocprim::inclusive_scan(scratch, bytes, terms, sums, count, rocprim::plus<std::uint64_t>(), stream),
                "a scan");
  };
  call(nullptr);  // only sets `bytes`
  call(queue.scratch({static_cast<std::int64_t>(bytes)}, DType::uint8).raw_data());
}

}  // namespace opdock::gpu
