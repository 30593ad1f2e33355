// What the sparse kernels share: their types, bisection, and the loop that changes between row pointers and rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {

inline constexpr DTypeSet kIndexDTypes = DType::int32 | DType::int64;

/// The type in which sums and products of T are computed: integers wrap to the same bits as unsigned ones.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

/// The first number in [begin, end) of which `holds` is true, as it is of all later ones; or else `end`.
template <class Predicate>
std::int64_t first_where(std::int64_t begin, std::int64_t end, Predicate holds) {
  for (std::int64_t open = end - begin; open > 0; open /= 2) {
    begin += holds(begin + (open / 2)) ? 0 : open - (open / 2);
  }
  return begin;
}

template <std::int64_t Bytes, class T, class End, class Height>
void fill_steps_by(T* out, std::int64_t count, std::int64_t steps, End end_of, Height height_of) {
  constexpr std::int64_t kWidth = Bytes / sizeof(T);
  const hn::CappedTag<T, kWidth> tag;
  const auto stamp = [&](std::int64_t at, T height) OPDOCK_INLINED {
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kWidth; lane += hn::MaxLanes(tag)) {
      hn::StoreU(hn::Set(tag, height), tag, out + at + lane);
    }
  };
  std::int64_t at = 0;
  std::int64_t step = 0;
  // A step writes a whole stamp whatever its length, so short ones take no branch. The next overwrites the excess.
  for (const std::int64_t last = count - kWidth; step < steps; ++step) {
    const std::int64_t end = end_of(step);
    if (static_cast<std::uint64_t>(end) >= static_cast<std::uint64_t>(std::max<std::int64_t>(last, 0))) break;
    const auto height = static_cast<T>(height_of(step));
    stamp(at, height);
    for (at += kWidth; HWY_UNLIKELY(at < end); at += kWidth) stamp(at, height);
    at = end;
  }
  for (; step <= steps; ++step) {
    const std::int64_t end = step < steps ? std::clamp(end_of(step), at, count) : count;
    std::fill(out + at, out + end, static_cast<T>(height_of(step)));
    at = end;
  }
}

/// Writes `count` elements as a staircase: step `n` has `height_of(n)`, and lasts up to `end_of(n)`. Step `steps` takes
/// the rest. Ends should rise within [0, count]; others give wrong elements, but no wrong access.
template <class T, class End, class Height>
void fill_steps(T* out, std::int64_t count, std::int64_t steps, End end_of, Height height_of) {
  if (count < steps) {
    fill_steps_by<16>(out, count, steps, end_of, height_of);
  } else {
    fill_steps_by<16 * sizeof(T)>(out, count, steps, end_of, height_of);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse
