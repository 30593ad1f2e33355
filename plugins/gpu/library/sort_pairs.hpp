// The vendor's radix sort: CUB's or rocPRIM's.
#pragma once

#include <cstdint>
#include <opdock/gpu/queue.hpp>

namespace opdock::gpu {

/// Two arrays of one size: `current` holds the elements, and `spare` may be overwritten.
template <class T>
struct DoubleBuffer {
  T* current;
  T* spare;
};

/// Queues a stable sort of `count` > 0 pairs by the low `bits` of their keys, and may swap the arrays of either buffer.
/// `Key` is uint32_t or uint64_t.
template <class Key>
void sort_pairs(Queue& queue, DoubleBuffer<Key>& keys, DoubleBuffer<std::int64_t>& values, std::int64_t count,
                int bits);

}  // namespace opdock::gpu
