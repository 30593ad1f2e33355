// Normalising adjacent elements by their own statistics, while they are in the cache.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "reduce/moments.hpp"
#include "row_blocks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Either may be null.
template <class T>
struct Affine {
  const T* weight;
  const T* bias;

  T weight_at(std::int64_t index) const { return weight != nullptr ? weight[index] : 1; }
  T bias_at(std::int64_t index) const { return bias != nullptr ? bias[index] : T{-0.0}; }
  OPDOCK_LANEWISE Vec<T> weights(std::int64_t first, auto... left) const {
    return weight != nullptr ? load(weight + first, left...) : Vec<T>(1);
  }
  OPDOCK_LANEWISE Vec<T> biases(std::int64_t first, auto... left) const {
    return bias != nullptr ? load(bias + first, left...) : Vec<T>(-0.0);
  }
};

/// An element `x` becomes `(x - centre) * scale + shift`.
template <class T>
struct Rescaling {
  T centre;
  T scale;
  T shift;

  /// That which standardises elements of this mean and variance.
  static Rescaling of(double mean, double variance, double eps) {
    const auto centre = static_cast<T>(mean);
    const double scale = 1 / std::sqrt(variance + eps);
    return {centre, static_cast<T>(scale), static_cast<T>((centre - mean) * scale)};
  }

  Rescaling then(T weight, T bias) const { return {centre, scale * weight, shift * weight + bias}; }
};

/// Rescales `count` of the block's elements from number `first` on.
template <class Stored, class T>
OPDOCK_LANEWISE void rescale_run(const RowBlock<Stored>& whole, std::int64_t first, std::int64_t count,
                                 Rescaling<T> by) {
  map_row(whole.output + first, count, [=, block = whole](std::int64_t index, auto... left) OPDOCK_INLINED {
    block.prefetch(first + index);
    return fma(load(block.input + first + index, left...) - by.centre, Vec<T>(by.scale), Vec<T>(by.shift));
  });
}

/// Rescales a row, and then applies the parameters from number `parameter` on.
template <class T>
OPDOCK_LANEWISE void rescale_row(const RowBlock<T>& whole, std::int64_t row, Rescaling<T> by, Affine<T> affine,
                                 std::int64_t parameter) {
  const std::int64_t first = row * whole.columns;
  map_row(whole.output + first, whole.columns, [=, block = whole](std::int64_t index, auto... left) OPDOCK_INLINED {
    block.prefetch(first + index);
    const Vec<T> standard =
        fma(load(block.input + first + index, left...) - by.centre, Vec<T>(by.scale), Vec<T>(by.shift));
    return fma(standard, affine.weights(parameter + index, left...), affine.biases(parameter + index, left...));
  });
}

/// What standardises each row of a block.
template <class T>
class RowRescalings {
 public:
  [[gnu::noinline]] RowRescalings(const RowBlock<T>& block, T eps)
      : moments_(LeafMoments<T>::template of<Rows, T>(block.leaf())) {
    for (std::int64_t row = 0; row < block.rows; ++row) scales_[row] = 1 / std::sqrt(moments_.variance[row] + eps);
  }

  Rescaling<T> operator[](std::int64_t row) const {
    return {moments_.centre[row], scales_[row], -moments_.residue[row] * scales_[row]};
  }

 private:
  LeafMoments<T> moments_;
  std::array<T, kMostBlockRows> scales_;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
