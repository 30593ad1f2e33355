// The kernel for a few rows against a column-major `right`: each element of the result is one dot product.
#pragma once

#include <opdock/matrix_product.hpp>

#include <array>
#include <cstdint>

#include "gemm/elements.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

inline constexpr int kDotColumns = 4;
template <class T>
inline constexpr int kDotRows = (kHas32Registers ? 4 : 2) / kParts<T>;

/// The lanewise sums of one dot product. For complex numbers, a second register sums with the parts of one swapped.
template <class S>
struct DotSum {
  Register<S> straight = 0;
  Register<S> crossed = 0;

  OPDOCK_LANEWISE void add(Register<S> a, Register<S> b) {
    straight = fma(a, b, straight);
    if constexpr (kParts<S> == 2) crossed = fma(swap_parts(a), b, crossed);
  }
  OPDOCK_LANEWISE void add(const DotSum& other) {
    straight += other.straight;
    if constexpr (kParts<S> == 2) crossed += other.crossed;
  }
  OPDOCK_LANEWISE S total() const {
    const typename Register<S>::Tag tag;
    if constexpr (kParts<S> == 2) {
      return {hn::ReduceSum(tag, hn::OddEven((-straight).raw, straight.raw)), hn::ReduceSum(tag, crossed.raw)};
    } else {
      return hn::ReduceSum(tag, straight.raw);
    }
  }
};

template <class T, int Rows, int Columns>
[[gnu::noinline]] void multiply_dot_tile(const MixedProduct<T>& dots, std::int64_t row, std::int64_t column) {
  // A lone dot product keeps several sums, or it would wait for each addition.
  constexpr int kWays = Rows * Columns == 1 ? 4 : 1;
  const Matrix<const Sum<T>> left = dots.left.from(row, 0);
  const Matrix<const T> right = dots.right.from(0, column);
  std::array<std::array<DotSum<Sum<T>>, Rows * Columns>, kWays> sums;

  const auto add_terms = [&](int way, std::int64_t start, auto... count) __attribute__((always_inline)) {
    std::array<Register<T>, Rows> factors;
#pragma GCC unroll 4
    for (int line = 0; line < Rows; ++line) factors[line] = load_elements(left.at(line, 0) + start, count...);
#pragma GCC unroll 4
    for (int across = 0; across < Columns; ++across) {
      const Register<T> terms = load_elements(right.at(0, across) + start, count...);
#pragma GCC unroll 4
      for (int line = 0; line < Rows; ++line) sums[way][line * Columns + across].add(factors[line], terms);
    }
  };

  std::int64_t done = 0;
  if constexpr (kWays > 1) {
    for (; done + kWays * kWidth<T> <= dots.depth; done += kWays * kWidth<T>) {
#pragma GCC unroll 4
      for (int way = 0; way < kWays; ++way) add_terms(way, done + way * kWidth<T>);
    }
#pragma GCC unroll 4
    for (int way = 1; way < kWays; ++way) sums[0][0].add(sums[way][0]);
  }
  for (; done + kWidth<T> <= dots.depth; done += kWidth<T>) add_terms(0, done);
  if (done < dots.depth) add_terms(0, done, dots.depth - done);

  std::array<Sum<T>, Rows * Columns> totals;
#pragma GCC unroll 16
  for (int index = 0; index < Rows * Columns; ++index) totals[index] = sums[0][index].total();
  for (int line = 0; line < Rows; ++line) {
    for (int across = 0; across < Columns; ++across) {
      Sum<T> total = totals[line * Columns + across];
      if (dots.bias.data != nullptr) total += *dots.bias.at(row + line, column + across);
      *dots.result.at(row + line, column + across) = total;
    }
  }
}

/// One dot product of factors with any strides. A register holds too few doubles to repay packing them.
inline double strided_dot(Matrix<const double> left, Matrix<const double> right, std::int64_t depth) {
  constexpr int kWays = 8;
  std::array<double, kWays> sums{};
  std::int64_t done = 0;
  for (; done + kWays <= depth; done += kWays) {
#pragma GCC unroll 8
    for (int way = 0; way < kWays; ++way) sums[way] += *left.at(0, done + way) * *right.at(done + way, 0);
  }
  double total = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
  for (; done < depth; ++done) total += *left.at(0, done) * *right.at(done, 0);
  return total;
}

template <class T, int Columns, int Rows = kDotRows<T>>
OPDOCK_LANEWISE void multiply_dot_columns(const MixedProduct<T>& dots, std::int64_t row, std::int64_t column) {
  for (; row + Rows <= dots.rows; row += Rows) multiply_dot_tile<T, Rows, Columns>(dots, row, column);
  if constexpr (Rows > 1) multiply_dot_columns<T, Columns, Rows / 2>(dots, row, column);
}

/// Both factors are contiguous in depth.
template <class T>
void multiply_dots(const MixedProduct<T>& dots) {
  std::int64_t column = 0;
  for (; column + kDotColumns <= dots.columns; column += kDotColumns) {
    multiply_dot_columns<T, kDotColumns>(dots, 0, column);
  }
  for (; column < dots.columns; ++column) multiply_dot_columns<T, 1, 1>(dots, 0, column);
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
