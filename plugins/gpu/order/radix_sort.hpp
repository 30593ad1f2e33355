// Sorts long slices with the vendor's sort: all elements by key, and then, if there are several slices, by slice.
#pragma once

#include <cstdint>

#include "library/sort_pairs.hpp"
#include "order/keys.hpp"

namespace opdock::gpu {

/// Elements are numbered slice by slice.
template <class Key>
struct ListKeys {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= call.grid.count() * call.grid.length) return;
    const auto split = length.divide(thread.global);
    keys[thread.global] = call.key(split.quotient, split.remainder);
    numbers[thread.global] = thread.global;
  }

  SlicedCall<Key> call;
  Divider length;
  Key* keys;
  std::int64_t* numbers;
};

struct ListSlices {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global < count)
      slices[thread.global] = static_cast<std::uint32_t>(length.divide(numbers[thread.global]).quotient);
  }

  std::int64_t count;
  Divider length;
  const std::int64_t* numbers;
  std::uint32_t* slices;
};

template <class Key>
struct WriteSorted {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= call.grid.count() * call.kept) return;
    const auto split = kept.divide(thread.global);
    const std::int64_t first = split.quotient * call.grid.length;
    call.write(split.quotient, split.remainder, numbers[first + split.remainder] - first);
  }

  SlicedCall<Key> call;
  Divider kept;
  const std::int64_t* numbers;
};

template <class Key>
void sort_by_radix(Queue& queue, const SlicedCall<Key>& call) {
  const std::int64_t count = call.grid.count() * call.grid.length;
  // The indices can hold numbers if each is replaced by the thread that reads it.
  const bool borrows = call.indices != nullptr && call.grid.inner == 1 && call.kept == call.grid.length;
  const Tensor key_memory = queue.scratch({2, count}, dtype_of<Key>);
  const Tensor number_memory = queue.scratch({borrows ? 1 : 2, count}, DType::int64);
  DoubleBuffer<Key> keys{data<Key>(key_memory), data<Key>(key_memory) + count};
  DoubleBuffer<std::int64_t> numbers{data<std::int64_t>(number_memory),
                                     borrows ? call.indices : data<std::int64_t>(number_memory) + count};
  const Divider length(call.grid.length);

  queue.launch_threads(count, ListKeys<Key>{call, length, keys.current, numbers.current});
  sort_pairs(queue, keys, numbers, count, call.keys.bits());
  if (call.grid.count() > 1) {
    auto* const reused = static_cast<std::uint32_t*>(key_memory.raw_data());
    DoubleBuffer<std::uint32_t> slices{reused, reused + count};
    queue.launch_threads(count, ListSlices{count, length, numbers.current, slices.current});
    sort_pairs(queue, slices, numbers, count, bits_for(call.grid.count()));
  }
  queue.launch_threads(call.grid.count() * call.kept, WriteSorted<Key>{call, Divider(call.kept), numbers.current});
}

}  // namespace opdock::gpu
