// `matmul` of a CSR matrix and a strided vector or matrix.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/plugin.hpp>

#include "sparse/row_sums.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {
namespace {

constexpr DTypeSet kMultiplied = DType::int32 | DType::int64 | DType::float32 | DType::float64 | dtypes::complex;

template <class I, class T>
struct Factors {
  const I* columns;
  const T* values;
  std::int64_t nnz;
  const T* other;
  std::int64_t width;
};

/// Finds all products first, in a loop with no branch to hold up its loads. A short row is then summed under a mask.
template <class I, class T>
struct TimesVector : Factors<I, T> {
  [[gnu::noinline]] void operator()(const I* starts, std::int64_t rows, T* sums) const {
    constexpr std::int64_t kLanes = Vec<T>::kLanes;
    const std::int64_t origin = starts[0];
    const std::int64_t count = starts[rows] - origin;
    const I* const columns = this->columns + origin;
    const T* const values = this->values + origin;
    const T* const other = this->other;
    std::array<T, kSegment + (2 * kLanes)> terms;
#pragma GCC unroll 8
    for (std::int64_t at = 0; at < count; ++at) terms[at] = values[at] * other[columns[at]];
    std::fill_n(terms.data() + count, 2 * kLanes, T{});

    for (std::int64_t row = 0; row < rows; ++row) {
      const T* first = terms.data() + (starts[row] - origin);
      std::int64_t left = starts[row + 1] - starts[row];
      Vec<T> even = 0;
      Vec<T> odd = 0;
      for (; HWY_UNLIKELY(left > 2 * kLanes); left -= 2 * kLanes, first += 2 * kLanes) {
        even += load(first);
        odd += load(first + kLanes);
      }
      const auto* const mask = reinterpret_cast<const T*>(kOnesThenZeros.data()) + ((2 * kLanes) - left);
      even += load(first) & load(mask);
      odd += load(first + kLanes) & load(mask + kLanes);
      sums[row] = hn::ReduceSum(TagOf<T>(), (even + odd).raw);
    }
  }

  alignas(kCacheLineBytes) static constexpr auto kOnesThenZeros = [] {
    std::array<std::uint8_t, 4 * kVectorBytes> bytes{};
    std::fill_n(bytes.begin(), 2 * kVectorBytes, 0xFF);
    return bytes;
  }();
};

/// Keeps a strip of each row of the result in registers.
template <class I, class T>
struct TimesMatrix : Factors<I, T> {
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;

  [[gnu::noinline]] void operator()(const I* starts, std::int64_t rows, T* sums) const {
    std::int64_t column = 0;
    const auto fits = [&](std::int64_t vectors) { return column + (vectors * kLanes) <= this->width; };
    while (fits(8)) column += strip<8>(starts, rows, sums, column);
    if (fits(4)) column += strip<4>(starts, rows, sums, column);
    if (fits(2)) column += strip<2>(starts, rows, sums, column);
    if (fits(1)) column += strip<1>(starts, rows, sums, column);
    if (column < this->width) strip<1>(starts, rows, sums, column, this->width - column);
  }

  /// Gives the strip's width.
  template <int Vectors, class... Left>
  [[gnu::noinline]] std::int64_t strip(const I* starts, std::int64_t rows, T* sums, std::int64_t column,
                                       Left... left) const {
    constexpr std::int64_t kAhead = 16;
    const auto [columns, values, nnz, all, width] = static_cast<const Factors<I, T>&>(*this);
    const T* const other = all + column;
    for (std::int64_t row = 0; row < rows; ++row) {
      std::array<Vec<T>, Vectors> totals;
#pragma GCC unroll 8
      for (Vec<T>& total : totals) total = 0;
      for (std::int64_t at = starts[row], end = starts[row + 1]; at < end; ++at) {
        const T* const later = other + (columns[std::min(at + kAhead, nnz - 1)] * width);
#pragma GCC unroll 8
        for (std::int64_t lane = 0; lane < Vectors * kLanes; lane += kCacheLineBytes / sizeof(T)) {
          __builtin_prefetch(later + lane);
        }
        const T* const from = other + (columns[at] * width);
        const Vec<T> factor = values[at];
#pragma GCC unroll 8
        for (int part = 0; part < Vectors; ++part) {
          totals[part] = fma(factor, load(from + (part * kLanes), left...), totals[part]);
        }
      }
#pragma GCC unroll 8
      for (int part = 0; part < Vectors; ++part) {
        store(sums + (row * width) + column + (part * kLanes), totals[part], left...);
      }
    }
    return Vectors * kLanes;
  }
};

template <class I, class T>
struct TimesComplex : Factors<I, T> {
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
  const Factors<I, T> factors{input.col_indices().data<I>(), static_cast<const T*>(input.values().raw_data()),
                              input.nnz(), static_cast<const T*>(other.raw_data()), width};
  const auto run = [&](const auto& sum) {
    RowSums(input.crow_indices().data<I>(), rows, width, static_cast<T*>(result.raw_data()), sum)
        .run(24 + (width * std::int64_t{sizeof(T)} / 2));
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
