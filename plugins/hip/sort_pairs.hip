// `sort_pairs`, through rocPRIM.
#include <hip/hip_runtime.h>

#include <cstddef>
#include <cstdint>
#include <rocprim/device/device_radix_sort.hpp>

#include "library/sort_pairs.hpp"

namespace opdock::gpu {

template <class Key>
void sort_pairs(Queue& queue, DoubleBuffer<Key>& keys, DoubleBuffer<std::int64_t>& values, std::int64_t count,
                int bits) {
  rocprim::double_buffer<Key> roc_keys(keys.current, keys.spare);
  rocprim::double_buffer<std::int64_t> roc_values(values.current, values.spare);
  std::size_t bytes = 0;
  const auto call = [&](void* scratch) {
    auto* const stream = static_cast<hipStream_t>(queue.stream());
    const auto size = static_cast<std::size_t>(count);
    queue.check(rocprim::radix_sort_pairs(scratch, bytes, roc_keys, roc_values, size, 0, bits, stream), "a sort");
  };
  call(nullptr);  // only sets `bytes`
  call(queue.scratch({static_cast<std::int64_t>(bytes) + 1}, DType::uint8).raw_data());
  keys = {roc_keys.current(), roc_keys.alternate()};
  values = {roc_values.current(), roc_values.alternate()};
}

template void sort_pairs(Queue&, DoubleBuffer<std::uint32_t>&, DoubleBuffer<std::int64_t>&, std::int64_t, int);
template void sort_pairs(Queue&, DoubleBuffer<std::uint64_t>&, DoubleBuffer<std::int64_t>&, std::int64_t, int);

}  // namespace opdock::gpu
