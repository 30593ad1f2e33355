// What the lanes of a vector make of their windows' cells.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "pool/pool.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class T, PoolResult Result>
struct PoolFold {
  using Element = T;
  using Index = hwy::MakeSigned<T>;
  static constexpr bool kAverages = Result == PoolResult::average;
  static constexpr bool kIndexed = Result == PoolResult::largest_and_index;
  static constexpr T kLeast =
      std::is_integral_v<T> ? std::numeric_limits<T>::lowest() : -std::numeric_limits<T>::infinity();
  /// What padding holds.
  static constexpr T kNothing = kAverages ? 0 : kLeast;
  static constexpr Index kNowhere = std::numeric_limits<Index>::max();

  Vec<T> value;
  Vec<Index> index;

  /// `next` lies after all cells so far.
  OPDOCK_LANEWISE void append(const PoolFold& next) {
    if constexpr (kIndexed) take_index(next, (next.value > value) | isnan(next.value));
    value = kAverages ? value + next.value : maximum(value, next.value);
  }

  /// `other` lies anywhere.
  OPDOCK_LANEWISE void merge(const PoolFold& other) {
    if constexpr (kIndexed) {
      const Mask<T> earlier{hn::RebindMask(TagOf<T>(), (other.index < index).raw)};
      const Mask<T> taken =
          (other.value > value) | ((other.value == value) & earlier) | (isnan(other.value) & ~(isnan(value) & earlier));
      take_index(other, taken);
      value = where(taken, other.value, value);
    } else {
      append(other);
    }
  }

 private:
  OPDOCK_LANEWISE void take_index(const PoolFold& other, Mask<T> taken) {
    index = where(Mask<Index>{hn::RebindMask(TagOf<Index>(), taken.raw)}, other.index, index);
  }
};

/// Whether each tap's cells lie after those of the taps before it.
enum class TapOrder : std::uint8_t { rising, any };

/// `Count` folds of what `read(number, tap)` gives for each of `taps`. With no taps, the index is 0.
template <class Fold, int Count, TapOrder Order, class Read>
OPDOCK_LANEWISE std::array<Fold, Count> fold_taps(std::int64_t taps, Read read) {
  std::array<Fold, Count> folds;
  const auto each = [](auto step) OPDOCK_INLINED {
#pragma GCC unroll 4
    for (int number = 0; number < Count; ++number) step(number);
  };
  const auto fold_run = [&](std::int64_t begin, std::int64_t end) OPDOCK_INLINED {
    if (Fold::kAverages || HWY_UNLIKELY(begin == end)) {
      each([&](int number) OPDOCK_INLINED { folds[number] = {Fold::kNothing, 0}; });
    } else {
      each([&](int number) OPDOCK_INLINED { folds[number] = read(number, begin); });
      ++begin;
    }
    for (std::int64_t tap = begin; tap < end; ++tap) {
      each([&](int number) OPDOCK_INLINED {
        Order == TapOrder::rising ? folds[number].append(read(number, tap)) : folds[number].merge(read(number, tap));
      });
    }
  };
  fold_run(0, Fold::kAverages ? std::min(taps, kPoolRun) : taps);
  for (std::int64_t begin = kPoolRun; Fold::kAverages && HWY_UNLIKELY(begin < taps); begin += kPoolRun) {
    const std::array<Fold, Count> before = folds;
    fold_run(begin, std::min(begin + kPoolRun, taps));
    each([&](int number) OPDOCK_INLINED { folds[number].append(before[number]); });
  }
  return folds;
}

/// Copies from one to `2 * Half - 1` elements, in two moves that may overlap.
template <std::int64_t Half, class T>
OPDOCK_LANEWISE void copy_few(T* to, const T* from, std::int64_t count) {
  if constexpr (Half == 1) {
    *to = *from;
  } else if (count < Half) {
    copy_few<Half / 2>(to, from, count);
  } else {
    std::memcpy(to, from, Half * sizeof(T));
    std::memcpy(to + count - Half, from + count - Half, Half * sizeof(T));
  }
}

/// Like `store`, but it widens indices, and writes a part of a vector without the masked store that is slow on AMD.
template <class Stored, class T, class... Left>
OPDOCK_LANEWISE void put(Stored* to, Vec<T> lanes, Left... left) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  if constexpr (sizeof...(left) > 0) {
    std::array<Stored, kLanes> whole;
    put(whole.data(), lanes);
    copy_few<kLanes / 2>(to, whole.data(), left...);
  } else if constexpr (sizeof(Stored) > sizeof(T)) {
    store(to, Vec<Stored>(hn::PromoteLowerTo(TagOf<Stored>(), lanes.raw)));
    store(to + kLanes / 2, Vec<Stored>(hn::PromoteUpperTo(TagOf<Stored>(), lanes.raw)));
  } else {
    store(to, lanes);
  }
}

/// Covers at least a vector of `lanes` by `step.operator()<Count>(lane)`, for `Count` vectors. The last may overlap.
template <class T, int Most, class Step>
OPDOCK_LANEWISE void cover_lanes(std::int64_t lanes, Step step) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  std::int64_t lane = 0;
  if constexpr (Most > 1) {
    for (; lane + Most * kLanes <= lanes; lane += Most * kLanes) step.template operator()<Most>(lane);
  }
  for (; lane < lanes; lane += kLanes) step.template operator()<1>(std::min(lane, lanes - kLanes));
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
