// Means and centred variances of rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "reduce/fold.hpp"
#include "row_blocks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Of the rows of a block. The mean is `centre + residue`: the residue is what rounding kept from the centre, and
/// is found only where it counts, because the elements lie closer to each other than to zero.
template <class T>
struct RowMoments {
  std::array<T, kMostBlockRows> centre;
  std::array<T, kMostBlockRows> residue;
  std::array<T, kMostBlockRows> variance;

  explicit RowMoments(const Leaf& leaf) {
    const std::int64_t rows = leaf.rows;
    const T share = 1 / static_cast<T>(leaf.columns);
    fold_rows<Add<T>, T>(leaf, centre.data());
    for (std::int64_t row = 0; row < rows; ++row) centre[row] *= share;
    fold_rows<Add<T>, T>(leaf, variance.data(), [this](std::int64_t row) OPDOCK_INLINED {
      return [from = Vec<T>(centre[row])](Vec<T> values) OPDOCK_INLINED { return (values - from) * (values - from); };
    });
    for (std::int64_t row = 0; row < rows; ++row) {
      variance[row] *= share;
      residue[row] = 0;
      if (centre[row] * centre[row] <= variance[row]) continue;
      const Leaf alone{static_cast<const T*>(leaf.data) + row * leaf.row_stride, 0, 1, leaf.columns, 0};
      fold_rows<Add<T>, T>(alone, &residue[row], [from = Vec<T>(centre[row])](std::int64_t) OPDOCK_INLINED {
        return [from](Vec<T> values) OPDOCK_INLINED { return values - from; };
      });
      residue[row] *= share;
      variance[row] = std::max(variance[row] - residue[row] * residue[row], T{0});
    }
  }
};

/// The Reducer whose results are a mean and a variance, stored as a complex128 is. It reduces only along rows.
template <class T>
class Moments {
  struct alignas(16) Partial {
    double mean;
    double variance;
    double count;
  };

  static void along(const Leaf& leaf, void* partials) {
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      const RowMoments<T> moments({static_cast<const T*>(leaf.data) + row * leaf.row_stride, 0, 1, leaf.columns, 0});
      static_cast<Partial*>(partials)[row] = {.mean = double{moments.centre[0]} + moments.residue[0],
                                              .variance = moments.variance[0],
                                              .count = static_cast<double>(leaf.columns)};
    }
  }

  static void merge(void* partials, const void* later, std::int64_t count) {
    for (std::int64_t index = 0; index < count; ++index) {
      Partial& a = static_cast<Partial*>(partials)[index];
      const Partial& b = static_cast<const Partial*>(later)[index];
      const double share = b.count / (a.count + b.count);
      const double gap = b.mean - a.mean;
      a = {.mean = a.mean + gap * share,
           .variance = (a.variance + gap * gap * share) * (1 - share) + b.variance * share,
           .count = a.count + b.count};
    }
  }

 public:
  static constexpr Reducer kReducer{.input = dtype_of<T>,
                                    .output = DType::complex128,
                                    .partial_bytes = sizeof(Partial),
                                    .cost = 3,
                                    .ordered = false,
                                    .along = along,
                                    .across = nullptr,
                                    .merge = merge,
                                    .finish = nullptr,
                                    .copy = copy_tile};
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
