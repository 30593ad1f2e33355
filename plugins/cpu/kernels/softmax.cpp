// `softmax`.
#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/args.hpp>
#include <opdock/plugin.hpp>

#include "reduce/fold.hpp"
#include "row_blocks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kCost = 8;

/// 2^64 exp(x), for x <= 0. The factor, which the division by the sum removes, keeps every weight a normal number.
template <class T>
OPDOCK_LANEWISE Vec<T> weight_of(Vec<T> x) {
  namespace math = formula::math;
  const math::Exponential parts(at_least(x, -math::kExpLimit<T>));
  return math::exp_near_zero(parts.r) * math::power_of_two(parts.n + 64);
}

template <class T>
void invert(void* sums, std::int64_t count, std::int64_t /*reduced_count*/) {
  T* const values = static_cast<T*>(sums);
  if (count < Vec<T>::kLanes) {
    for (std::int64_t index = 0; index < count; ++index) values[index] = 1 / values[index];
  } else {
    map_row(values, count,
            [=](std::int64_t index, auto... left) OPDOCK_INLINED { return 1 / load(values + index, left...); });
  }
}

/// Each step runs over all rows before the next, so that short rows do not wait for their own statistics.
template <class T>
void softmax_of_rows(RowBlock<T> block) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  const std::int64_t rows = block.rows;
  const std::int64_t columns = block.columns;
  // Rescaling short rows in place would make each load wait for the overlapping store before it.
  alignas(kCacheLineBytes) std::array<T, kBlockBytes / sizeof(T) + kMostBlockRows * kLanes> padded;
  T* const weights = columns * sizeof(T) <= kBlockBytes ? padded.data() : block.output;
  const std::int64_t stride = divide_up(columns, kLanes) * kLanes;

  std::array<T, kMostBlockRows> statistics;
  fold_rows<Max<T>, T>(block.leaf(), statistics.data());
  for (std::int64_t row = 0; row < rows; ++row) {
    const Vec<T> peak = statistics[row];
    map_row(weights + row * stride, columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      block.prefetch(row * columns + index);
      return weight_of(load(block.input + row * columns + index, left...) - peak);
    });
  }
  fold_rows<Add<T>, T>({weights, stride, rows, columns, 0}, statistics.data());
  invert<T>(statistics.data(), rows, columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    const Vec<T> scale = statistics[row];
    map_row(block.output + row * columns, columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      return load(weights + row * stride + index, left...) * scale;
    });
  }
}

/// A contiguous tensor as slabs of `length` rows, whose `width` columns are the slices.
struct Slices {
  std::int64_t length;
  std::int64_t width;
};

/// Sets each element of `to` to `map(element of from, statistic of its slice)`.
template <class T, class Map>
void map_slices(const Tensor& from, const Tensor& to, Slices slices, const T* statistics, std::int64_t cost, Map map) {
  const auto [length, width] = slices;
  for_each_row_block<T>(from, to, width == 1 ? length : width, LongRows::in_pieces, cost, [&](RowBlock<T> block) {
    for (std::int64_t row = 0; row < block.rows; ++row) {
      const T* const input = block.input + row * block.columns;
      const std::int64_t number = block.first_row + row;
      const T* const own = statistics + (width == 1 ? number : number / length * width + block.first_column);
      const Vec<T> shared = *own;
      map_row(block.output + row * block.columns, block.columns,
              [&, is_shared = width == 1](std::int64_t index, auto... left) OPDOCK_INLINED {
                return map(load(input + index, left...), is_shared ? shared : load(own + index, left...));
              });
    }
  });
}

/// For slices that are too long for the cache, or whose elements lie apart. Each step is a pass over the whole tensor.
template <class T>
void softmax_in_passes(const Tensor& input, std::int64_t dim, Slices slices, const Tensor& result) {
  static constexpr Reducer kPeaks = folding<Max<T>, T>();
  static constexpr Reducer kScales = folding<Add<T>, T>(invert<T>);
  const Tensor statistics = Tensor::allocate({input.numel() / slices.length}, dtype_of<T>);
  const Tensor weights = result.dtype() == dtype_of<T> ? result : Tensor::allocate(input.shape(), dtype_of<T>);
  reduce(kPeaks, input, DimSet{1} << dim, statistics);
  map_slices(input, weights, slices, statistics.data<T>(), kCost,
             [](Vec<T> value, Vec<T> peak) OPDOCK_INLINED { return weight_of(value - peak); });
  reduce(kScales, weights, DimSet{1} << dim, statistics);
  map_slices(weights, result, slices, statistics.data<T>(), 2,
             [](Vec<T> weight, Vec<T> scale) OPDOCK_INLINED { return weight * scale; });
}

template <class T>
void softmax(const args::softmax& args, const Tensor& result) {
  const Tensor& input = args.input;
  Slices slices{.length = input.size(args.dim), .width = 1};
  for (std::int64_t dim = args.dim + 1; dim < input.ndim(); ++dim) slices.width *= input.shape()[dim];
  if (slices.width == 1 && suits_one_pass(input.numel() / slices.length, slices.length)) {
    for_each_row_block<T>(input, result, slices.length, LongRows::whole, kCost, softmax_of_rows<T>);
  } else {
    softmax_in_passes<T>(input, args.dim, slices, result);
  }
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::softmax<float>>(dtypes::half | DType::float32);
  registrar.add_kernel<cpu::softmax<double>>(DType::float64);
}
