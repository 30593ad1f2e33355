// The inverse of one matrix, by Gauss-Jordan elimination in place. It takes as many operations as inverting an LU
// factorisation, and all but a few columns' worth of them are matrix products.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <opdock/parallel.hpp>
#include <type_traits>
#include <utility>

#include "gemm/convert.hpp"
#include "gemm/elements.hpp"
#include "gemm/multiply.hpp"
#include "work.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// A matrix up to this size is one panel.
inline constexpr std::int64_t kSmallSide = 32;
inline constexpr std::int64_t kPanelColumns = 8;
inline constexpr std::int64_t kBlockColumns = 192;

template <class T>
auto magnitude(T number) {
  if constexpr (ComplexNumber<T>) {
    return std::abs(number.real()) + std::abs(number.imag());
  } else {
    return std::abs(number);
  }
}

/// A quotient is the dividend over `scale`, times the conjugate of these parts, over `norm`. That never overflows on
/// the way, and is exactly 1 for equal numbers, so that a repeated row cancels to zeros. Real may be a Vec.
template <class Real>
struct ComplexDivisor {
  Real scale, real, imag, norm;

  ComplexDivisor(Real own_real, Real own_imag) {
    if constexpr (std::is_floating_point_v<Real>) {
      scale = std::max(std::abs(own_real), std::abs(own_imag));
    } else {
      scale = at_least(abs(own_real), abs(own_imag));
    }
    real = own_real / scale;
    imag = own_imag / scale;
    norm = real * real + imag * imag;
  }
};

/// One thread's scratch memory. The matrix lies in it column by column, each padded with zeros to whole registers.
template <class T>
class Inverter {
 public:
  explicit Inverter(std::int64_t side)
      : side_(side),
        height_(divide_up(side, kWidth<T>) * kWidth<T>),
        // The extra line keeps columns whose length is a power of two out of one set of the cache.
        stride_(height_ + (side > 2 * kSmallSide ? cpu::kCacheLineBytes / std::int64_t{sizeof(T)} : 0)),
        scratch_(Tensor::allocate(
            {side, stride_ + (side > kSmallSide ? std::min(side / 2 + kPanelColumns, kBlockColumns) : 0)},
            dtype_of<T>)),
        swaps_(Tensor::allocate({side}, DType::int64)),
        columns_(scratch_.data<T>()),
        pivot_rows_(swaps_.data<std::int64_t>()) {}

  /// False if the matrix is singular.
  bool invert(const T* matrix, T* inverse) const {
    for (std::int64_t each = 0; each < side_; ++each)
      store_elements(column(each) + height_ - kWidth<T>, Register<T>(0));
    transpose(matrix, side_, columns_, stride_);
    if (!(side_ <= kSmallSide ? eliminate_panel(0, side_) : eliminate(0, side_))) return false;
    for (std::int64_t step = side_ - 1; step >= 0; --step) {
      T* const first = column(step);
      T* const second = column(pivot_rows_[step]);
      for (std::int64_t row = 0; row < height_; row += kWidth<T>) {
        const Register<T> held = load_elements(first + row);
        store_elements(first + row, load_elements(second + row));
        store_elements(second + row, held);
      }
    }
    transpose(columns_, stride_, inverse, side_);
    return true;
  }

 private:
  T* column(std::int64_t index) const { return columns_ + index * stride_; }

  void transpose(const T* from, std::int64_t from_stride, T* to, std::int64_t to_stride) const {
    constexpr std::int64_t kBand = 64;
    const auto copy_bands = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t start = begin * kBand; start < end * kBand; start += kBand) {
        convert_block(Matrix<const T>{from + start * from_stride, 1, from_stride}, Matrix<T>{to + start, to_stride, 1},
                      side_, std::min(kBand, side_ - start));
      }
    };
    if (side_ <= kBand) return copy_bands(0, 1);
    parallel_for(divide_up(side_, kBand), cpu::grain_for(2 * kBand * side_ * sizeof(T)), copy_bands);
  }

  /// Takes the steps from `begin` to `end` in those columns alone, which then hold their effect on any other.
  bool eliminate(std::int64_t begin, std::int64_t end) const {
    if (end - begin <= kPanelColumns) return eliminate_panel(begin, end);
    const std::int64_t width = std::min(divide_up(end - begin, 2 * kPanelColumns) * kPanelColumns, kBlockColumns);
    for (std::int64_t first = begin; first < end; first += width) {
      const std::int64_t last = std::min(first + width, end);
      if (!eliminate(first, last)) return false;
      apply(first, last, begin, first);
      apply(first, last, last, end);
    }
    return true;
  }

  /// Takes the steps from `first` to `last` in the columns from `begin` to `end`.
  void apply(std::int64_t first, std::int64_t last, std::int64_t begin, std::int64_t end) const {
    if (begin == end) return;
    const std::int64_t depth = last - first;
    T* const pivots = column(side_);
    parallel_for(end - begin, cpu::grain_for(128 * depth), [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t each = from; each < to; ++each) {
        T* const elements = column(begin + each);
        for (std::int64_t step = first; step < last; ++step) {
          pivots[each * depth + step - first] = std::exchange(elements[pivot_rows_[step]], elements[step]);
          elements[step] = 0;
        }
      }
    });
    const bool is_single = end - begin == 1;
    const Matrix<void> updated{column(begin), is_single ? 1 : stride_, 1};
    BatchedProduct product(MatrixProduct<void>{end - begin,
                                               height_,
                                               depth,
                                               {pivots, is_single ? 1 : depth, 1},
                                               {column(first), depth == 1 ? 1 : stride_, 1},
                                               updated.read_only(),
                                               updated});
    multiply_as(dtype_of<T>, product);
  }

  bool eliminate_panel(std::int64_t begin, std::int64_t end) const {
    for (std::int64_t step = begin; step < end; ++step) {
      T* const factors = column(step);
      const std::int64_t row = pivot_rows_[step] = find_pivot(factors, step);
      const T pivot = factors[row];
      if (pivot == T{0}) return false;
      for (std::int64_t each = begin; each < end && row != step; ++each)
        std::swap(column(each)[step], column(each)[row]);
      const T reciprocal = make_factors(factors, pivot);
      for (std::int64_t each = begin; each < end; ++each) {
        if (each == step) continue;
        T* const elements = column(each);
        const T scale = elements[step];
        add_multiple(elements, factors, scale);
        elements[step] = scale * reciprocal;
      }
      factors[step] = reciprocal;
    }
    return true;
  }

  /// The first of the largest from row `first` on. NaN counts only there, and spreads from wherever it is.
  std::int64_t find_pivot(const T* elements, std::int64_t first) const {
    std::int64_t best = first;
    auto largest = magnitude(elements[first]);
    for (std::int64_t row = first + 1; row < side_; ++row) {
      const auto size = magnitude(elements[row]);
      best = size > largest ? row : best;
      largest = std::max(largest, size);
    }
    return best;
  }

  /// Divides a column by minus the pivot, and gives the pivot's reciprocal.
  T make_factors(T* elements, T pivot) const {
    if constexpr (ComplexNumber<T>) {
      using V = Register<T>;
      const ComplexDivisor<Lane<T>> divisor(pivot.real(), pivot.imag());
      const V negated = hn::OddEven(V(divisor.imag).raw, V(-divisor.real).raw);  // and conjugated
      for (std::int64_t row = 0; row < height_; row += kWidth<T>) {
        store_elements(elements + row,
                       complex_product(load_elements(elements + row) / V(divisor.scale), negated) / V(divisor.norm));
      }
      return T(divisor.real / divisor.scale, -divisor.imag / divisor.scale) / divisor.norm;
    } else {
      for (std::int64_t row = 0; row < height_; row += kWidth<T>) {
        store_elements(elements + row, load_elements(elements + row) / Register<T>(-pivot));
      }
      return 1 / pivot;
    }
  }

  OPDOCK_LANEWISE void add_multiple(T* elements, const T* factors, T scale) const {
    for (std::int64_t row = 0; row < height_; row += kWidth<T>) {
      const Register<T> factor = load_elements(factors + row);
      Register<T> sum = fma(factor, Register<T>(std::real(scale)), load_elements(elements + row));
      if constexpr (ComplexNumber<T>) sum = hn::AddSub(sum.raw, (swap_parts(factor) * Register<T>(scale.imag())).raw);
      store_elements(elements + row, sum);
    }
  }

  std::int64_t side_;
  std::int64_t height_;
  std::int64_t stride_;
  Tensor scratch_;
  Tensor swaps_;
  T* columns_;
  std::int64_t* pivot_rows_;
};

}  // namespace opdock::gemm::inline OPDOCK_ISA
