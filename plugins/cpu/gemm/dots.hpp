// The kernel for a few rows against a column-major `right`: each element of the result is one dot product.
#pragma once

#include <opdock/families/matrix_product.hpp>

#include <algorithm>
#include <array>
#include <cstdint>

#include "gemm/elements.hpp"
#include "gemm/tiles.hpp"
#include "reduce/fold.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

inline constexpr int kDotColumns = 4;
/// For one row of real floats.
inline constexpr int kWideDotColumns = 8;
template <class T>
inline constexpr int kDotRows = kIsRealFloat<T> && !kHas32Registers ? 3 : kTileVectors / kParts<T>;

/// The lanewise sums of one dot product. For complex numbers, a second register sums with the parts of one swapped.
template <class S>
struct DotSum {
  Register<S> straight;
  Register<S> crossed;

  OPDOCK_LANEWISE void clear() {
    straight = 0;
    if constexpr (kParts<S> == 2) crossed = 0;
  }
  template <class T>
  OPDOCK_LANEWISE void add_terms(Register<S> a, Register<S> b) {
    add_products<T>(a, b, straight);
    if constexpr (kParts<S> == 2) crossed = fma(swap_parts(a), b, crossed);
  }
  OPDOCK_LANEWISE void add(const DotSum& other) {
    straight += other.straight;
    if constexpr (kParts<S> == 2) crossed += other.crossed;
  }
};

template <class S, std::size_t Count>
OPDOCK_LANEWISE std::array<S, Count> totals_of(const std::array<DotSum<S>, Count>& sums) {
  std::array<S, Count> totals;
  const typename Register<S>::Tag tag;
  if constexpr (kIsRealFloat<S>) {
    constexpr std::size_t kFolded = Count / kWidth<S> * kWidth<S>;
    std::array<Register<S>, Count> lines;
#pragma GCC unroll 16
    for (std::size_t index = 0; index < Count; ++index) lines[index] = sums[index].straight;
#pragma GCC unroll 8
    for (std::size_t index = 0; index != kFolded; index += kWidth<S>) {
      store_elements(&totals[index], cpu::fold_lines<cpu::Add<S>, kWidth<S>>(&lines[index]));
    }
#pragma GCC unroll 16
    for (std::size_t index = kFolded; index < Count; ++index) {
      totals[index] = first_lane(cpu::fold_lanes<cpu::Add<S>>(lines[index]));
    }
  } else {
#pragma GCC unroll 16
    for (std::size_t index = 0; index < Count; ++index) {
      const auto& [straight, crossed] = sums[index];
      if constexpr (kParts<S> == 2) {
        totals[index] = {hn::ReduceSum(tag, hn::OddEven((-straight).raw, straight.raw)),
                         hn::ReduceSum(tag, crossed.raw)};
      } else {
        totals[index] = hn::ReduceSum(tag, straight.raw);
      }
    }
  }
  return totals;
}

/// Where a tile lies. Its columns are `spacing` apart.
struct DotPlace {
  std::int64_t row;
  std::int64_t column;
  std::int64_t spacing;
};

template <int Rows, int Columns, class T, class Totals>
OPDOCK_LANEWISE void store_dots(const MixedProduct<T>& dots, DotPlace place, const Totals& totals) {
  for (int line = 0; line < Rows; ++line) {
    for (int across = 0; across < Columns; ++across) {
      const std::int64_t column = place.column + across * place.spacing;
      Sum<T> total = totals[line * Columns + across];
      if (dots.bias.data != nullptr) total += *dots.bias.at(place.row + line, column);
      *dots.result.at(place.row + line, column) = total;
    }
  }
}

template <class T, int Rows, int Columns>
[[gnu::noinline]] void multiply_dot_tile(const MixedProduct<T>& dots, DotPlace place) {
  const auto [row, column, spacing] = place;
  // A lone dot product keeps several sums, or it would wait for each addition.
  constexpr int kWays = Rows * Columns == 1 ? 4 : 1;
  const Matrix<const Sum<T>> left = dots.left.from(row, 0);
  const Matrix<const T> right{dots.right.at(0, column), 1, dots.right.column_stride * spacing};
  // The tiles that share these columns take turns to fetch the next ones, so that the memory is never idle.
  constexpr bool kFetches = Rows > 1 && kIsRealFloat<T>;
  const T* const next =
      right.at(0, row / kDotRows<T> * 2 % Columns) + (dots.rows > Rows ? dots.right.column_stride : 0);
  std::array<std::array<DotSum<Sum<T>>, Rows * Columns>, kWays> sums;
#pragma GCC unroll 16
  for (int index = 0; index < kWays * Rows * Columns; ++index) sums[index % kWays][index / kWays].clear();

  const auto add_terms = [&](int way, std::int64_t start, auto... count) __attribute__((always_inline)) {
    std::array<Register<T>, Rows> factors;
#pragma GCC unroll 4
    for (int line = 0; line < Rows; ++line) factors[line] = load_elements(left.at(line, 0) + start, count...);
    if constexpr (kFetches) {
      __builtin_prefetch(next + start, 0, 2);
      __builtin_prefetch(next + right.column_stride + start, 0, 2);
    }
#pragma GCC unroll 8
    for (int across = 0; across < Columns; ++across) {
      const Register<T> terms = load_elements(right.at(0, across) + start, count...);
#pragma GCC unroll 4
      for (int line = 0; line < Rows; ++line)
        sums[way][line * Columns + across].template add_terms<T>(factors[line], terms);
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
  if (done < dots.depth) [[unlikely]]
    add_terms(0, done, dots.depth - done);

  store_dots<Rows, Columns>(dots, place, totals_of(sums[0]));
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

template <class T, int Columns, int Rows>
OPDOCK_LANEWISE void multiply_dot_columns(const MixedProduct<T>& dots, DotPlace place) {
  // Two tiles of two rows are quicker than one of three and one of one.
  for (; place.row + Rows <= dots.rows && (Rows != 3 || place.row + 4 != dots.rows); place.row += Rows) {
    multiply_dot_tile<T, Rows, Columns>(dots, place);
  }
  if constexpr (Rows > 1) multiply_dot_columns<T, Columns, (Rows + 1) / 2>(dots, place);
}

/// Computes whole tiles of the columns from `first` on, and gives the first of the rest. A tile takes one column
/// from each of several long runs: memory serves those faster than one run, or than many short ones.
template <class T, int Columns, int Rows>
OPDOCK_LANEWISE std::int64_t multiply_dot_runs(const MixedProduct<T>& dots, std::int64_t first) {
  std::int64_t length = (dots.columns - first) / Columns;
  // Many runs that are a power of two apart would share sets of the caches, and banks of the memory.
  if (Columns == kWideDotColumns && length >= 32 && length % 2 == 0) --length;
  for (std::int64_t step = 0; step < length; ++step)
    multiply_dot_columns<T, Columns, Rows>(dots, {0, first + step, length});
  return first + length * Columns;
}

/// Both factors are contiguous in depth. Only the columns past the last multiple of kDotColumns round differently.
template <class T>
void multiply_dots(const MixedProduct<T>& dots) {
  std::int64_t done = 0;
  if constexpr (kIsRealFloat<T>) {
    if (dots.rows == 1) done = multiply_dot_runs<T, kWideDotColumns, 1>(dots, 0);
  }
  done = multiply_dot_runs<T, kDotColumns, kDotRows<T>>(dots, done);
  multiply_dot_runs<T, 1, 1>(dots, done);
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
