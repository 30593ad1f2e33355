// The sums of exponentials behind `logsumexp`, the softmax ops and `cross_entropy`. They work on two registers at once,
// as an exponential is bound by its latency.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numbers>
#include <type_traits>
#include <utility>

#include "reduce/sweeps.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The time of an element, where a sum takes 1.
inline constexpr std::int64_t kExponentialCost = 8;

/// exp(x) for x <= 0, to be added to a leading 1: it stays a normal number, too small for any count of them to show. If
/// `Enlarged` it is 2^64 exp(x), which is normal wherever exp(x) is not zero.
template <bool Enlarged = false, class T, int N>
OPDOCK_LANEWISE Vec<T, N> decay(Vec<T, N> x) {
  namespace math = formula::math;
  constexpr T kOffset = math::kRounder<T> + math::kExponentBias<T> + (Enlarged ? 64 : 0);
  x = at_least(x, Enlarged ? -math::kExpLimit<T> : -85);
  const Vec<T, N> biased = fma(x, std::numbers::log2e, kOffset);
  const Vec<T, N> n = biased - kOffset;
  const Vec<T, N> rest = fma(n, -math::kLn2Tail<T>, fma(n, -math::kLn2Head<T>, x));
  return math::exp_near_zero(rest) * math::from_bits<T>(math::to_bits(biased) << math::kMantissaBits<T>);
}

/// The terms of most sums, which are not kept.
struct Decays {
  static constexpr bool kKept = false;
  OPDOCK_LANEWISE static auto weight(auto values, auto leader) { return decay(values - leader); }
};

/// Where terms are kept. It may be the leaf itself, and has room for whole vectors if its stride does.
template <class T>
struct KeptTerms {
  T* data = nullptr;
  std::int64_t row_stride = 0;
};

namespace exponentials {

/// The terms at one place of a leaf, for a pair of registers or for `left` elements.
template <class Terms, class T>
struct Weigher {
  const Leaf leaf;
  const KeptTerms<T> kept;

  OPDOCK_LANEWISE Vec<T, 2> at(std::int64_t row, std::int64_t column, Vec<T, 2> leader) const {
    const T* const from = static_cast<const T*>(leaf.data) + row * leaf.row_stride + column;
    const Vec<T, 2> weights = Terms::weight(Vec<T, 2>(load(from), load(from + Vec<T>::kLanes)), leader);
    if constexpr (Terms::kKept) {
      store(kept.data + row * kept.row_stride + column, weights.low);
      store(kept.data + row * kept.row_stride + column + Vec<T>::kLanes, weights.high);
    }
    return weights;
  }

  OPDOCK_LANEWISE Vec<T> at(std::int64_t row, std::int64_t column, Vec<T> leader, std::int64_t left) const {
    const T* const from = static_cast<const T*>(leaf.data) + row * leaf.row_stride + column;
    const Vec<T> weights = Terms::weight(load(from, left), leader);
    if constexpr (Terms::kKept) {
      T* const to = kept.data + row * kept.row_stride + column;
      column + Vec<T>::kLanes <= kept.row_stride ? store(to, weights) : store(to, weights, left);
    }
    return weights;
  }
};

/// Runs of a few terms are joined by compensated addition, so the error does not grow with the length.
template <class Terms, class T>
OPDOCK_LANEWISE Vec<T> sum_row(const Weigher<Terms, T>& weigher, std::int64_t row, Vec<T> leader, auto prefetch) {
  constexpr std::int64_t kStep = Vec<T, 2>::kLanes;
  const std::int64_t columns = weigher.leaf.columns;
  const std::int64_t whole = columns / kStep * kStep;
  Vec<T> total = 0;
  Vec<T> lost = 0;
  for (std::int64_t column = 0; column < whole;) {
    Vec<T> run = lost;
    for (const std::int64_t end = std::min(column + 16 * kStep, whole); column < end; column += kStep) {
      prefetch(row * columns + column);
      const Vec<T, 2> weights = weigher.at(row, column, {leader, leader});
      run += weights.low + weights.high;
    }
    const Vec<T> earlier = std::exchange(total, total + run);
    lost = run - (total - earlier);
  }
  for (std::int64_t column = whole; column < columns; column += Vec<T>::kLanes) {
    const std::int64_t left = std::min(columns - column, Vec<T>::kLanes);
    total += where(first_lanes<T>(left), weigher.at(row, column, leader, left), 0);
  }
  return total;
}

template <class Terms, class T>
OPDOCK_LANEWISE void add_band(const Weigher<Terms, T>& weigher, std::int64_t first, const T* leaders, T* sums) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  const std::int64_t end = std::min(first + kRowsAtOnce, weigher.leaf.rows);
  const std::int64_t columns = weigher.leaf.columns;
  std::int64_t column = 0;
  for (; column + 2 * kLanes <= columns; column += 2 * kLanes) {
    const Vec<T, 2> leader(load(leaders + column), load(leaders + column + kLanes));
    Vec<T, 2> band = 0;
    for (std::int64_t row = first; row < end; ++row) band += weigher.at(row, column, leader);
    store(sums + column, first == 0 ? band.low : band.low + load(sums + column));
    store(sums + column + kLanes, first == 0 ? band.high : band.high + load(sums + column + kLanes));
  }
  for (; column < columns; column += kLanes) {
    const std::int64_t left = std::min(columns - column, kLanes);
    const Vec<T> leader = load(leaders + column, left);
    Vec<T> band = 0;
    for (std::int64_t row = first; row < end; ++row) band += weigher.at(row, column, leader, left);
    store(sums + column, first == 0 ? band : band + load(sums + column, left), left);
  }
}

}  // namespace exponentials

struct NoPrefetch {
  void operator()(std::int64_t /*element*/) const {}
};

/// Sums `Terms::weight(element, leader)` over each row or column of `leaf`. A column adds the sums of its bands in a
/// row, so it should have no more than some thousands of elements.
template <class Sweep, class Terms = Decays, class T, class Prefetch = NoPrefetch>
void sum_exponentials(const Leaf& leaf, const T* leaders, T* sums, KeptTerms<T> kept = {}, Prefetch prefetch = {}) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  const exponentials::Weigher<Terms, T> weigher{leaf, kept};
  const std::int64_t rows = leaf.rows;
  if constexpr (std::is_same_v<Sweep, Columns>) {
    for (std::int64_t first = 0; first < rows; first += kRowsAtOnce) add_band(weigher, first, leaders, sums);
  } else {
    std::array<Vec<T>, kLanes> lines;
    for (std::int64_t first = 0; first < rows; first += kLanes) {
      const std::int64_t count = std::min(kLanes, rows - first);
      for (std::int64_t line = 0; line < count; ++line) {
        lines[line] = sum_row(weigher, first + line, Vec<T>(leaders[first + line]), prefetch);
      }
      fold_each_line<Add<T>>(lines.data(), count, sums + first);
    }
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
