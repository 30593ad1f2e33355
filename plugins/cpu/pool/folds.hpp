// What the lanes of a vector make of their windows' cells.
#pragma once

#include <array>
#include <cstdint>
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
  /// What padding holds.
  static constexpr T kNothing = kAverages               ? 0
                                : std::is_integral_v<T> ? std::numeric_limits<T>::lowest()
                                                        : -std::numeric_limits<T>::infinity();
  static constexpr Index kNowhere = std::numeric_limits<Index>::max();

  Vec<T> value;
  Vec<Index> index;

  /// `next` lies after all cells so far.
  OPDOCK_LANEWISE void append(const PoolFold& next) {
    if constexpr (kIndexed) {
      take(next, (next.value > value) | isnan(next.value));
    } else {
      value = kAverages ? value + next.value : maximum(value, next.value);
    }
  }

  /// `other` lies anywhere.
  OPDOCK_LANEWISE void merge(const PoolFold& other) {
    if constexpr (kIndexed) {
      const Mask<T> earlier{hn::RebindMask(TagOf<T>(), (other.index < index).raw)};
      take(other, (other.value > value) | ((other.value == value) & earlier) |
                      (isnan(other.value) & ~(isnan(value) & earlier)));
    } else {
      append(other);
    }
  }

 private:
  OPDOCK_LANEWISE void take(const PoolFold& other, Mask<T> taken) {
    value = where(taken, other.value, value);
    index = where(Mask<Index>{hn::RebindMask(TagOf<Index>(), taken.raw)}, other.index, index);
  }
};

/// `Count` folds that start from `index`, after `add(fold, number, tap)` for each of them and each of `taps`.
template <class Fold, int Count, class Add>
OPDOCK_LANEWISE std::array<Fold, Count> fold_taps(std::int64_t taps, typename Fold::Index index, Add add) {
  const auto fold_run = [&](std::int64_t begin, std::int64_t end) OPDOCK_INLINED {
    std::array<Fold, Count> folds;
#pragma GCC unroll 4
    for (Fold& fold : folds) fold = {Fold::kNothing, index};
    for (std::int64_t tap = begin; tap < end; ++tap) {
#pragma GCC unroll 4
      for (int number = 0; number < Count; ++number) add(folds[number], number, tap);
    }
    return folds;
  };
  if (!Fold::kAverages || HWY_LIKELY(taps <= kPoolRun)) return fold_run(0, taps);
  std::array<Fold, Count> totals = fold_run(0, 0);
  for (std::int64_t begin = 0; begin < taps; begin += kPoolRun) {
    const std::array<Fold, Count> run = fold_run(begin, std::min(begin + kPoolRun, taps));
#pragma GCC unroll 4
    for (int number = 0; number < Count; ++number) totals[number].append(run[number]);
  }
  return totals;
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
