// The kernels that write through indices. The writes are sorted by where they go, and one thread makes all those to an
// element, so the result does not depend on the order in which threads run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/gpu/kernel.hpp>
#include <type_traits>

#include "indexing/addresses.hpp"

namespace opdock::gpu::indexing {

/// A write's key is the distance in elements of its slice from the lowest address of the target.
struct Keys {
  OPDOCK_GPU std::int64_t operator[](std::int64_t write) const {
    return are_narrow ? static_cast<std::uint32_t*>(data)[write] : static_cast<std::int64_t*>(data)[write];
  }
  OPDOCK_GPU void set(std::int64_t write, std::int64_t key) const {
    if (are_narrow) {
      static_cast<std::uint32_t*>(data)[write] = static_cast<std::uint32_t>(key);
    } else {
      static_cast<std::int64_t*>(data)[write] = key;
    }
  }

  void* data;
  bool are_narrow;
  int shift;            ///< from elements to bytes
  std::int64_t lowest;  ///< the offset in bytes of key 0
};

/// Checks the indices, and gives each write its key and the offset of its source.
struct ListWrites {
  Addresses<kMostIndices> addresses;
  Keys keys;
  std::int64_t* sources;
  std::int64_t count;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    const Address address = addresses.at(thread.global);
    keys.set(thread.global, (address.indexed - keys.lowest) >> keys.shift);
    sources[thread.global] = address.dense;
  }
};

/// The sorted writes, each of a slice of `length` words or elements.
struct SortedWrites {
  template <class T>
  OPDOCK_GPU T& target_at(std::int64_t key, std::int64_t offset) const {
    return *reinterpret_cast<T*>(target + (keys.lowest + (key << keys.shift) + offset));
  }
  template <class T>
  OPDOCK_GPU T source_at(std::int64_t write, std::int64_t offset) const {
    return *reinterpret_cast<const T*>(source + (sources[write] + offset));
  }

  Keys keys;
  const std::int64_t* sources;
  std::int64_t count;
  Divider length;
  Offsets<2> slice;  ///< in the target and in the source, in bytes
  std::byte* target;
  const std::byte* source;
  Fault fault;
};

/// Makes the last write to each slice.
template <class Word>
struct AssignLast {
  SortedWrites writes;

  OPDOCK_GPU void operator()(Thread thread) const {
    const auto [write, within] = writes.length.divide(thread.global);
    if (write >= writes.count || writes.fault.raised()) return;
    const std::int64_t key = writes.keys[write];
    if (write + 1 < writes.count && writes.keys[write + 1] == key) return;
    const auto offsets = writes.slice.at(within);
    writes.target_at<Word>(key, offsets[0]) = writes.source_at<Word>(write, offsets[1]);
  }
};

/// So many writes in a row are combined beforehand if they all go to one slice, which shortens a long run.
inline constexpr std::int64_t kGroup = 256;

/// Combines each run of writes to one slice, or if `of_groups`, each whole group into `groups`. Integers are unsigned.
template <class T>
struct CombineRuns {
  SortedWrites writes;
  Wide<T>* groups;
  Wide<T> alpha;
  bool scales;
  bool multiplies;
  bool of_groups;

  OPDOCK_GPU static Wide<T> product(Wide<T> a, Wide<T> b) {
    if constexpr (std::is_integral_v<Wide<T>>) {
      return static_cast<Wide<T>>(1U * a * b);
    } else {
      return a * b;
    }
  }
  OPDOCK_GPU Wide<T> combined(Wide<T> a, Wide<T> b) const {
    return multiplies ? product(a, b) : static_cast<Wide<T>>(a + b);
  }
  OPDOCK_GPU Wide<T> term(std::int64_t write, std::int64_t offset) const {
    const Wide<T> value = widen(writes.source_at<T>(write, offset));
    return scales ? product(alpha, value) : value;
  }
  OPDOCK_GPU bool fills_group(std::int64_t write, std::int64_t key) const {
    return write + kGroup <= writes.count && writes.keys[write + kGroup - 1] == key;
  }

  OPDOCK_GPU void operator()(Thread thread) const {
    const Divider::Result place = writes.length.divide(thread.global);
    std::int64_t write = of_groups ? place.quotient * kGroup : place.quotient;
    if (write >= writes.count || writes.fault.raised()) return;
    const std::int64_t key = writes.keys[write];
    if (of_groups ? !fills_group(write, key) : write > 0 && writes.keys[write - 1] == key) return;
    const auto offsets = writes.slice.at(place.remainder);
    T& element = writes.target_at<T>(key, offsets[0]);
    const std::int64_t end = of_groups ? write + kGroup : writes.count;
    Wide<T> total = of_groups ? term(write++, offsets[1]) : widen(element);
    OPDOCK_NO_UNROLL
    while (write < end && writes.keys[write] == key) {
      const bool skips = write % kGroup == 0 && fills_group(write, key);
      const std::int64_t group = (write / kGroup * writes.length.divisor()) + place.remainder;
      total = combined(total, skips ? groups[group] : term(write, offsets[1]));
      write += skips ? kGroup : 1;
    }
    if (of_groups) {
      groups[thread.global] = total;
    } else {
      element = convert<T>(total);
    }
  }
};

}  // namespace opdock::gpu::indexing
