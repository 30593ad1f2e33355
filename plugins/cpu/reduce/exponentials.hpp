// The Reducer that sums exponentials without overflow.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <limits>

#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Its partials and results are pairs, stored as complex numbers are: a peak that no element exceeds, and the sum of
/// exp(element - peak). The peak is never -inf, so elements that all are give the sum 0.
template <class T>
class ExponentialSum {
 public:
  struct Pairs {
    Vec<T> peak;
    Vec<T> sum;
  };

  static OPDOCK_LANEWISE Pairs load_pairs(const T* from) { return split(load(from), load(from + kLanes)); }
  static OPDOCK_LANEWISE Pairs load_pairs(const T* from, std::int64_t count) {
    if (2 * count <= kLanes) return split(load(from, 2 * count), 0);
    return split(load(from), load(from + kLanes, 2 * count - kLanes));
  }

 private:
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;
  static constexpr std::int64_t kBatch = 256;
  static constexpr T kLowest = std::numeric_limits<T>::lowest();

  static OPDOCK_LANEWISE Pairs split(Vec<T> low, Vec<T> high) { return {even_lanes(low, high), odd_lanes(low, high)}; }

  static OPDOCK_LANEWISE void store_pairs(T* to, Pairs pairs, std::int64_t count = kLanes) {
    const Vec<T> low = hn::InterleaveWholeLower(TagOf<T>(), pairs.peak.raw, pairs.sum.raw);
    const Vec<T> high = hn::InterleaveWholeUpper(TagOf<T>(), pairs.peak.raw, pairs.sum.raw);
    store(to, low, std::min(2 * count, kLanes));
    if (2 * count > kLanes) store(to + kLanes, high, 2 * count - kLanes);
  }

  static OPDOCK_LANEWISE auto terms_below(Vec<T> largest) {
    return [peak = at_least(largest, kLowest)](Vec<T> values) OPDOCK_INLINED { return exp(values - peak); };
  }

  /// Takes a batch of rows or columns at a time, first for its peaks and then for its sums.
  template <bool Along>
  static void sweep(const Leaf& leaf, void* partials) {
    std::array<T, kBatch> peaks;
    std::array<T, kBatch> sums;
    const std::int64_t total = Along ? leaf.rows : leaf.columns;
    for (std::int64_t first = 0; first < total; first += kBatch) {
      const std::int64_t count = std::min(kBatch, total - first);
      Leaf batch = leaf;
      batch.data = static_cast<const T*>(leaf.data) + first * (Along ? leaf.row_stride : 1);
      (Along ? batch.rows : batch.columns) = count;
      if constexpr (Along) {
        fold_rows<Max<T>, T>(batch, peaks.data());
        fold_rows<Add<T>, T>(batch, sums.data(),
                             [&](std::int64_t row) OPDOCK_INLINED { return terms_below(peaks[row]); });
      } else {
        fold_columns<Max<T>, T>(batch, peaks.data());
        fold_columns<Add<T>, T>(batch, sums.data(), [&](std::int64_t column, auto... left) OPDOCK_INLINED {
          return terms_below(load(&peaks[column], left...));
        });
      }
      for_each_vector<T>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
        const Pairs pairs{at_least(load(&peaks[index], left...), kLowest), load(&sums[index], left...)};
        store_pairs(static_cast<T*>(partials) + 2 * (first + index), pairs, left...);
      });
    }
  }

  static void merge(void* partials, const void* later, std::int64_t count) {
    for_each_vector<T>(count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
      T* const into = static_cast<T*>(partials) + 2 * index;
      const Pairs a = load_pairs(into, left...);
      const Pairs b = load_pairs(static_cast<const T*>(later) + 2 * index, left...);
      const Mask<T> rises = b.peak > a.peak;
      const Vec<T> sum = fma(where(rises, a.sum, b.sum), exp(-abs(a.peak - b.peak)), where(rises, b.sum, a.sum));
      store_pairs(into, {where(rises, b.peak, a.peak), sum}, left...);
    });
  }

 public:
  static constexpr Reducer kReducer{.input = dtype_of<T>,
                                    .output = dtype_of<std::complex<T>>,
                                    .partial_bytes = 2 * sizeof(T),
                                    .cost = 6,
                                    .ordered = false,
                                    .along = sweep<true>,
                                    .across = sweep<false>,
                                    .merge = merge,
                                    .finish = nullptr,
                                    .copy = copy_tile};
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
