// What the sparse kernels share: their types, bisection, and the loop that changes between row pointers and rows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "simd.hpp"
#include "wrapping.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {

inline constexpr DTypeSet kIndexDTypes = DType::int32 | DType::int64;

/// The first number in [begin, end) of which `holds` is true, as it is of all later ones; or else `end`.
template <class Predicate>
std::int64_t first_where(std::int64_t begin, std::int64_t end, Predicate holds) {
  for (std::int64_t open = end - begin; open > 0; open /= 2) {
    begin += holds(begin + (open / 2)) ? 0 : open - (open / 2);
  }
  return begin;
}

/// Writes `count` elements as steps of equal ones. A step stamps Width elements whatever its length, so short ones take
/// no branch, and the next overwrites the excess.
template <class T, std::int64_t Width = 16>
class Staircase {
 public:
  Staircase(T* out, std::int64_t count) : out_(out), count_(count), stamped_(count - Width) {}

  /// Ends should rise within [0, count]; others give wrong elements, but no wrong access.
  OPDOCK_LANEWISE void step(std::int64_t end, std::int64_t height) {
    if (HWY_LIKELY(end >= 0 && end < stamped_ && at_ < stamped_)) {
      stamp(height);
      for (at_ += Width; HWY_UNLIKELY(at_ < end); at_ += Width) stamp(height);
    } else {
      end = std::clamp(end, at_, count_);
      std::fill(out_ + at_, out_ + end, static_cast<T>(height));
    }
    at_ = end;
  }

  void finish(std::int64_t height) { step(count_, height); }

 private:
  OPDOCK_LANEWISE void stamp(std::int64_t height) const {
    const hn::CappedTag<T, Width> tag;
#pragma GCC unroll 8
    for (std::int64_t lane = 0; lane < Width; lane += std::min(Width, Vec<T>::kLanes)) {
      hn::StoreU(hn::Set(tag, static_cast<T>(height)), tag, out_ + at_ + lane);
    }
  }

  T* out_;
  std::int64_t count_;
  std::int64_t stamped_;  ///< stamps may start before this
  std::int64_t at_ = 0;
};

/// Sets `counts[n]` to `base` and the number of the rising `elements` for which `(element >> shift) + offset <= n`.
template <class Element, class T>
void count_reached(const Element* elements, std::int64_t length, int shift, std::int64_t offset, std::int64_t base,
                   T* counts, std::int64_t size) {
  const auto end_of = [=](std::int64_t at) OPDOCK_INLINED {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(elements[at] >> shift) + offset);
  };
  if (length <= size) {
    Staircase<T> stairs(counts, size);
    for (std::int64_t at = 0; at < length; ++at) stairs.step(end_of(at), base + at);
    return stairs.finish(base + length);
  }
  // Most elements repeat the one before, so vectors first find those that do not.
  using Bits = std::make_unsigned_t<Element>;
  const auto* const bits = reinterpret_cast<const Bits*>(elements);
  Staircase<T, 4> stairs(counts, size);
  stairs.step(end_of(0), base);
  std::int64_t first = 1;
  for (; first + 64 <= length; first += 64) {
    std::uint64_t repeats = 0;
#pragma GCC unroll 16
    for (std::int64_t at = 0; at < 64; at += Vec<Bits>::kLanes) {
      const Mask<Bits> same = ((load(bits + first + at) ^ load(bits + first + at - 1)) >> shift) == 0;
      repeats |= hn::BitsFromMask(TagOf<Bits>(), same.raw) << at;
    }
    for (std::uint64_t changes = ~repeats; changes != 0; changes &= changes - 1) {
      const std::int64_t at = first + std::countr_zero(changes);
      stairs.step(end_of(at), base + at);
    }
  }
  for (; first < length; ++first) stairs.step(end_of(first), base + first);
  stairs.finish(base + length);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse
