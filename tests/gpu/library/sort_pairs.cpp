// `sort_pairs` for the simulator. Like the vendors', it swaps the arrays with each digit.
#include "library/sort_pairs.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>

#include "enqueue.hpp"

namespace opdock::gpu {

template <class Key>
void sort_pairs(Queue& queue, DoubleBuffer<Key>& keys, DoubleBuffer<std::int64_t>& values, std::int64_t count,
                int bits) {
  for (int shift = 0; shift < bits; shift += 8) {
    enqueue(queue, [=] {
      const auto digit = [&](std::int64_t index) {
        return keys.current[index] >> shift & ((1U << std::min(bits - shift, 8)) - 1);
      };
      std::array<std::int64_t, 256> places{};
      for (std::int64_t index = 0; index < count; ++index) ++places[digit(index)];
      std::exclusive_scan(places.begin(), places.end(), places.begin(), std::int64_t{0});
      for (std::int64_t index = 0; index < count; ++index) {
        const std::int64_t place = places[digit(index)]++;
        keys.spare[place] = keys.current[index];
        values.spare[place] = values.current[index];
      }
    });
    std::swap(keys.current, keys.spare);
    std::swap(values.current, values.spare);
  }
}

template void sort_pairs(Queue&, DoubleBuffer<std::uint32_t>&, DoubleBuffer<std::int64_t>&, std::int64_t, int);
template void sort_pairs(Queue&, DoubleBuffer<std::uint64_t>&, DoubleBuffer<std::int64_t>&, std::int64_t, int);

}  // namespace opdock::gpu
