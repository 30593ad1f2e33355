// What every hand-written SIMD kernel starts from.
#pragma once

#include <cstdint>
#include <opdock/formula/vec.hpp>

/// Goes after the parameters of a lambda that is the body of a hot loop.
#define OPDOCK_INLINED __attribute__((always_inline))

namespace opdock::cpu::inline OPDOCK_ISA {

namespace hn = hwy::HWY_NAMESPACE;
namespace packing = formula::packing;
using formula::Computed;
using formula::first_lanes;
using formula::load;
using formula::Mask;
using formula::store;
using formula::TagOf;
using formula::Vec;

inline constexpr std::int64_t kVectorBytes = Vec<std::uint8_t>::kLanes;

/// Calls `step(index)` for each whole Vec<T> of `count` elements, and `step(index, left)` for any that are left.
template <class T, class Step>
OPDOCK_LANEWISE void for_each_vector(std::int64_t count, Step step) {
  std::int64_t index = 0;
  for (; index + Vec<T>::kLanes <= count; index += Vec<T>::kLanes) step(index);
  if (index < count) step(index, count - index);
}

/// Writes `count` elements from `vector_at(index)`, or from `vector_at(0, count)` if they are fewer than a vector. The
/// last vector overlaps the one before and is computed first, so `vector_at` may read the elements that it replaces.
template <class T, class Source>
OPDOCK_LANEWISE void map_row(T* to, std::int64_t count, Source vector_at) {
  using Lanes = Vec<Computed<T>>;
  const std::int64_t last = count - Lanes::kLanes;
  if (last < 0) return store(to, vector_at(0, count), count);
  const Lanes end = vector_at(last);
  for (std::int64_t index = 0; index < last; index += Lanes::kLanes) store(to + index, vector_at(index));
  store(to + last, end);
}

/// The even lanes of `low` and then those of `high`.
template <class T>
OPDOCK_LANEWISE Vec<T> even_lanes(Vec<T> low, Vec<T> high) {
  return hn::ConcatEven(TagOf<T>(), high.raw, low.raw);
}
template <class T>
OPDOCK_LANEWISE Vec<T> odd_lanes(Vec<T> low, Vec<T> high) {
  return hn::ConcatOdd(TagOf<T>(), high.raw, low.raw);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
