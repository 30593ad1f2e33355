// `softmax`, `softmin` and `log_softmax`.
#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/args/normalisation.hpp>
#include <opdock/plugin.hpp>

#include "reduce/exponentials.hpp"
#include "row_blocks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kCost = 8;
constexpr std::int64_t kPanelElements = 4 << 10;
constexpr std::int64_t kNarrowestPanel = 64;
constexpr std::int64_t kTallestPanel = 128;

/// Each op is a law. An element becomes `held(element, leader)`, given the `Leading` one of its slice. Those are summed
/// through `Term`, and the result is `apply(held, finish(sum))`.
template <class T, bool OfLargest>
struct Shares {
  using Element = T;
  using Leading = Extreme<T, OfLargest>;
  using Term = Itself;

  /// 2^64 times the exponential. The factor, which the division by the sum removes, keeps it a normal number.
  static OPDOCK_LANEWISE Vec<T> held(Vec<T> values, Vec<T> leader) {
    namespace math = formula::math;
    const math::Exponential parts(at_least(OfLargest ? values - leader : leader - values, -math::kExpLimit<T>));
    return math::exp_near_zero(parts.r) * math::power_of_two(parts.n + 64);
  }
  static OPDOCK_LANEWISE Vec<T> finish(Vec<T> sum) { return 1 / sum; }
  static OPDOCK_LANEWISE Vec<T> apply(Vec<T> weights, Vec<T> scale) { return weights * scale; }
};

template <class T>
struct LogShares {
  using Element = T;
  using Leading = Max<T>;
  struct Term {
    OPDOCK_LANEWISE Vec<T> operator()(Vec<T> shifted) const { return Exponentials<T>::factor(shifted, 0); }
  };

  static OPDOCK_LANEWISE Vec<T> held(Vec<T> values, Vec<T> leader) { return values - leader; }
  static OPDOCK_LANEWISE Vec<T> finish(Vec<T> sum) { return log(sum); }
  static OPDOCK_LANEWISE Vec<T> apply(Vec<T> shifted, Vec<T> logarithm) { return shifted - logarithm; }
};

template <class Law, class T = Law::Element>
void hold(const T* values, const T* leaders, T* held, std::int64_t count) {
  map_row(held, count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
    return Law::held(load(values + index, left...), load(leaders + index, left...));
  });
}

template <class Law, class T = Law::Element>
void apply(const T* held, const T* statistics, T* results, std::int64_t count) {
  map_row(results, count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
    return Law::apply(load(held + index, left...), load(statistics + index, left...));
  });
}

template <class Law, class T = Law::Element>
void finish(void* sums, std::int64_t count, std::int64_t /*reduced_count*/, const void* /*settings*/ = nullptr) {
  T* const values = static_cast<T*>(sums);
  if (count < Vec<T>::kLanes) {
    // A vector would wait for the stores of the single sums.
    for (std::int64_t index = 0; index < count; ++index) values[index] = first_lane(Law::finish(values[index]));
  } else {
    map_row(values, count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
      return Law::finish(load(values + index, left...));
    });
  }
}

/// Each step runs over all rows before the next, so that short rows do not wait for their own statistics.
template <class Law, class T = Law::Element>
void softmax_of_rows(RowBlock<T> block) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  const std::int64_t rows = block.rows;
  const std::int64_t columns = block.columns;
  // Rescaling short rows in place would make each load wait for the overlapping store before it.
  alignas(kCacheLineBytes) std::array<T, kBlockBytes / sizeof(T) + kMostBlockRows * kLanes> padded;
  T* const weights = columns * sizeof(T) <= kBlockBytes ? padded.data() : block.output;
  const std::int64_t stride = divide_up(columns, kLanes) * kLanes;

  std::array<T, kMostBlockRows> statistics;
  fold_rows<typename Law::Leading, T>(block.leaf(), statistics.data());
  for (std::int64_t row = 0; row < rows; ++row) {
    const Vec<T> leader = statistics[row];
    map_row(weights + row * stride, columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      block.prefetch(row * columns + index);
      return Law::held(load(block.input + row * columns + index, left...), leader);
    });
  }
  Rows::fold<Add<T>, T, typename Law::Term>({weights, stride, rows, columns, 0}, statistics.data());
  finish<Law>(statistics.data(), rows, columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    const Vec<T> statistic = statistics[row];
    map_row(block.output + row * columns, columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      return Law::apply(load(weights + row * stride + index, left...), statistic);
    });
  }
}

/// A contiguous tensor as slabs of `length` rows, whose `width` columns are the slices.
struct Slices {
  std::int64_t length;
  std::int64_t width;
};

/// For short slices side by side: all steps run over one panel of columns while it is in the cache.
template <class Law, class T = Law::Element>
void softmax_of_columns(const Tensor& input, Slices slices, const Tensor& result) {
  const auto [length, width] = slices;
  const std::int64_t widest =
      std::min(width, kPanelElements / length / kNarrowestPanel * kNarrowestPanel + kNarrowestPanel);
  const std::int64_t panels = divide_up(width, widest);
  const std::int64_t stride = divide_up(widest, Vec<T>::kLanes) * Vec<T>::kLanes;
  const std::int64_t grain = grain_for(length * widest * kCost * std::int64_t{sizeof(T)});
  parallel_for(input.numel() / (length * width) * panels, grain, [&](std::int64_t begin, std::int64_t end) {
    const Tensor scratch = Tensor::allocate({length + 1, stride}, dtype_of<T>);
    T* const statistics = scratch.data<T>();
    T* const values = statistics + stride;
    const OpdockTile held{values, stride, 1, to_c(dtype_of<T>)};
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t column = task % panels * widest;
      const Leaf panel{values, stride, length, std::min(widest, width - column), 0};
      const auto panel_of = [&](const Tensor& tensor) {
        OpdockTile tile = run_at(tensor, task / panels * length * width + column);
        tile.row_stride = width;
        return tile;
      };
      const OpdockTile from = panel_of(input);
      const OpdockTile to = panel_of(result);
      copy_tile(&from, &held, length, panel.columns, 0);
      fold_columns<typename Law::Leading, T>(panel, statistics);
      for (T* row = values; row < values + length * stride; row += stride)
        hold<Law>(row, statistics, row, panel.columns);
      Columns::fold<Add<T>, T, typename Law::Term>(panel, statistics);
      finish<Law>(statistics, panel.columns, length);
      for (T* row = values; row < values + length * stride; row += stride)
        apply<Law>(row, statistics, row, panel.columns);
      copy_tile(&held, &to, length, panel.columns, 0);
    }
  });
}

/// Calls `map` on runs of `from` and `to`, with the statistic of each element's slice.
template <class T>
void map_slices(const Tensor& from, const Tensor& to, Slices slices, const T* statistics, std::int64_t cost,
                void (*map)(const T*, const T*, T*, std::int64_t)) {
  const auto [length, width] = slices;
  for_each_row_block<T>(from, to, width == 1 ? length : width, LongRows::in_pieces, cost,
                        [&](const RowBlock<T>& block) {
                          alignas(kCacheLineBytes) std::array<T, kBlockBytes / sizeof(T)> spread;
                          const std::int64_t height = width == 1 ? 1 : length;
                          for (std::int64_t row = 0; row < block.rows;) {
                            const std::int64_t slab = (block.first_row + row) / height;
                            const std::int64_t rows = std::min(block.rows, (slab + 1) * height - block.first_row) - row;
                            OpdockTile own = run_at(statistics + slab * width + (width == 1 ? 0 : block.first_column));
                            own.column_stride = width == 1 ? 0 : 1;
                            const OpdockTile repeated{spread.data() + row * block.columns, block.columns, 1, own.dtype};
                            copy_tile(&own, &repeated, rows, block.columns, 0);
                            row += rows;
                          }
                          map(block.input, spread.data(), block.output, block.rows * block.columns);
                        });
}

/// For all other slices. Each step is a pass over the whole tensor.
template <class Law, class T = Law::Element>
void softmax_in_passes(const Tensor& input, std::int64_t dim, Slices slices, const Tensor& result) {
  static constexpr Reducer kLeaders = folding<typename Law::Leading, T>();
  static constexpr Reducer kTotals = folding<Add<T>, T, typename Law::Term>(finish<Law>);
  const Tensor statistics = Tensor::allocate({input.numel() / slices.length}, dtype_of<T>);
  const Tensor weights = result.dtype() == dtype_of<T> ? result : Tensor::allocate(input.shape(), dtype_of<T>);
  reduce(kLeaders, input, DimSet{1} << dim, statistics);
  map_slices<T>(input, weights, slices, statistics.data<T>(), kCost, hold<Law>);
  reduce(kTotals, weights, DimSet{1} << dim, statistics);
  map_slices<T>(weights, result, slices, statistics.data<T>(), 2, apply<Law>);
}

template <class Args, class Law, class T = Law::Element>
void softmax(const Args& args, const Tensor& result) {
  const Tensor& input = args.input;
  Slices slices{.length = input.size(args.dim), .width = 1};
  for (std::int64_t dim = args.dim + 1; dim < input.ndim(); ++dim) slices.width *= input.shape()[dim];
  if (slices.width == 1 && suits_one_pass(input.numel() / slices.length, slices.length)) {
    for_each_row_block<T>(input, result, slices.length, LongRows::whole, kCost, softmax_of_rows<Law>);
  } else if (slices.width > 1 && slices.length <= kTallestPanel &&
             (slices.width >= Vec<T>::kLanes || input.numel() <= kNarrowestPanel)) {
    softmax_of_columns<Law>(input, slices, result);
  } else {
    softmax_in_passes<Law>(input, args.dim, slices, result);
  }
}

template <class T>
void add_kernels(Registrar& registrar, DTypeSet dtypes) {
  registrar.add_kernel<softmax<args::softmax, Shares<T, true>>>(dtypes);
  registrar.add_kernel<softmax<args::softmin, Shares<T, false>>>(dtypes);
  registrar.add_kernel<softmax<args::log_softmax, LogShares<T>>>(dtypes);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  cpu::add_kernels<float>(registrar, dtypes::half | DType::float32);
  cpu::add_kernels<double>(registrar, DType::float64);
}
