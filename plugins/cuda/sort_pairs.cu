// `sort_pairs`, through CUB.
#include <cstddef>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>

#include "library/sort_pairs.hpp"

namespace opdock::gpu {

template <class Key>
void sort_pairs(Queue& queue, DoubleBuffer<Key>& keys, DoubleBuffer<std::int64_t>& values, std::int64_t count,
                int bits) {
  cub::DoubleBuffer<Key> cub_keys(keys.current, keys.spare);
  cub::DoubleBuffer<std::int64_t> cub_values(values.current, values.spare);
  std::size_t bytes = 0;
  const auto call = [&](void* scratch) {
    auto* const stream = static_cast<cudaStream_t>(queue.stream());
    queue.check(cub::DeviceRadixSort::SortPairs(scratch, bytes, cub_keys, cub_values, count, 0, bits, stream),
                "a sort");
  };
  call(nullptr);  // only sets `bytes`
  call(queue.scratch({static_cast<std::int64_t>(bytes) + 1}, DType::uint8).raw_data());
  keys = {cub_keys.Current(), cub_keys.Alternate()};
  values = {cub_values.Current(), cub_values.Alternate()};
}

template void sort_pairs(Queue&, DoubleBuffer<std::uint32_t>&, DoubleBuffer<std::int64_t>&, std::int64_t, int);
template void sort_pairs(Queue&, DoubleBuffer<std::uint64_t>&, DoubleBuffer<std::int64_t>&, std::int64_t, int);

}  // namespace opdock::gpu
