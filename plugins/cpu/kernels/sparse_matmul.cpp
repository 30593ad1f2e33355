// `matmul` of a CSR matrix and a strided vector or matrix.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/plugin.hpp>

#include "sparse/row_sums.hpp"
#include "sparse/times_vector.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {
namespace {

constexpr DTypeSet kMultiplied = DType::int32 | DType::int64 | DType::float32 | DType::float64 | dtypes::complex;

/// The error bound allows this many terms to be added one after another.
constexpr std::int64_t kLongestRun = 512;

/// Keeps a strip of each row of the result in registers.
template <class I, class T>
struct TimesMatrix : Factors<I, T> {
  static constexpr std::int64_t kSegment = kLongestRun;
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;

  [[gnu::noinline]] void operator()(const I* starts, std::int64_t rows, T* sums) const {
    if (this->width < kLanes) return strip<1>(starts, rows, sums, 0, this->width);
    std::int64_t column = 0;
    for (; this->width - column >= 8 * kLanes; column += 8 * kLanes) strip<8>(starts, rows, sums, column);
    for (; column < this->width; column += 4 * kLanes) {
      switch (divide_up(this->width - column, kLanes)) {
        case 1: strip<1>(starts, rows, sums, column); break;
        case 2: strip<2>(starts, rows, sums, column); break;
        case 3: strip<3>(starts, rows, sums, column); break;
        default: strip<4>(starts, rows, sums, column);
      }
    }
  }

  /// The last vector of a row overlaps the one before.
  template <int Vectors, class... Left>
  [[gnu::noinline]] void strip(const I* starts, std::int64_t rows, T* sums, std::int64_t column, Left... left) const {
    constexpr std::int64_t kAhead = 16;
    const auto [columns, values, nnz, all, depth, width] = static_cast<const Factors<I, T>&>(*this);
    const T* const other = all + column;
    const I* const later_columns = columns + (starts[rows] + kAhead <= nnz ? kAhead : 0);
    const std::int64_t last = sizeof...(Left) > 0 ? 0 : std::min((Vectors - 1) * kLanes, width - column - kLanes);
    const auto offset_of = [=](int part) OPDOCK_INLINED { return part + 1 < Vectors ? part * kLanes : last; };
    for (std::int64_t row = 0; row < rows; ++row) {
      std::array<Vec<T>, Vectors> totals;
#pragma GCC unroll 8
      for (Vec<T>& total : totals) total = 0;
      for (std::int64_t at = starts[row], end = starts[row + 1]; at < end; ++at) {
        const T* const later = other + (later_columns[at] * width);
#pragma GCC unroll 8
        for (std::int64_t lane = 0; lane < Vectors * kLanes; lane += kCacheLineBytes / sizeof(T)) {
          __builtin_prefetch(later + lane);
        }
        const T* const from = other + (columns[at] * width);
        const Vec<T> factor = values[at];
#pragma GCC unroll 8
        for (int part = 0; part < Vectors; ++part) {
          totals[part] = fma(factor, load(from + offset_of(part), left...), totals[part]);
        }
      }
#pragma GCC unroll 8
      for (int part = 0; part < Vectors; ++part) {
        store(sums + (row * width) + column + offset_of(part), totals[part], left...);
      }
    }
  }
};

template <class I, class T>
struct TimesComplex : Factors<I, T> {
  static constexpr std::int64_t kSegment = kLongestRun;

  void operator()(const I* starts, std::int64_t rows, T* sums) const {
    const std::int64_t width = this->width;
    std::fill_n(sums, rows * width, T{});
    for (std::int64_t row = 0; row < rows; ++row, sums += width) {
      for (std::int64_t at = starts[row]; at < starts[row + 1]; ++at) {
        const T a = this->values[at];
        const T* const from = this->other + (this->columns[at] * width);
        for (std::int64_t column = 0; column < width; ++column) {
          const T b = from[column];
          sums[column] +=
              T((a.real() * b.real()) - (a.imag() * b.imag()), (a.real() * b.imag()) + (a.imag() * b.real()));
        }
      }
    }
  }
};

template <class I, class T>
void multiply_typed(const Tensor& input, const Tensor& other, const Tensor& result) {
  const std::int64_t rows = result.size(0);
  const std::int64_t width = result.numel() / rows;
  const Factors<I, T> factors{input.col_indices().data<I>(),
                              static_cast<const T*>(input.values().raw_data()),
                              input.nnz(),
                              static_cast<const T*>(other.raw_data()),
                              other.size(0),
                              width};
  const auto run = [&](const auto& sum) {
    RowSums(input.crow_indices().data<I>(), rows, width, static_cast<T*>(result.raw_data()), sum)
        .run(48 + (width * std::int64_t{sizeof(T)} / 2));
  };
  if constexpr (ComplexNumber<T>) {
    run(TimesComplex<I, T>{factors});
  } else {
    width == 1 ? run(TimesVector<I, T>{factors}) : run(TimesMatrix<I, T>{factors});
  }
}

void multiply(const args::matmul_csr& args, const Tensor& result) {
  visit_dtype<kIndexDTypes>(args.input.col_indices().dtype(), [&]<class I>() {
    visit_dtype<kMultiplied>(result.dtype(),
                             [&]<class T>() { multiply_typed<I, Wrapping<T>>(args.input, args.other, result); });
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse

OPDOCK_REGISTER(registrar) { registrar.add_kernel<opdock::cpu::sparse::multiply>(opdock::cpu::sparse::kMultiplied); }
