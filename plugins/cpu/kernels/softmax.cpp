// `softmax`, `softmin` and `log_softmax`.
#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/args/normalisation.hpp>
#include <opdock/plugin.hpp>
#include <type_traits>

#include "precisions.hpp"
#include "reduce/exponentials.hpp"
#include "row_blocks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kPanelElements = 4 << 10;
constexpr std::int64_t kNarrowestPanel = 64;
constexpr std::int64_t kTallestPanel = 128;

/// Each op is a law. It sums the `weight` of each element, given the leader of its slice. `result` then takes that
/// weight if it is kept, or else the element, and `finish` of the sum.
template <class T, bool OfLargest>
struct Shares {
  using Element = T;
  using Leader = Leading<T, OfLargest>;
  static constexpr bool kKept = true;

  /// The division by the sum undoes the enlargement.
  static OPDOCK_LANEWISE auto weight(auto values, auto leader) {
    return decay<true>(OfLargest ? values - leader : leader - values);
  }
  static OPDOCK_LANEWISE Vec<T> finish(Vec<T> sum) { return 1 / sum; }
  static OPDOCK_LANEWISE Vec<T> result(Vec<T> weights, Vec<T> /*leader*/, Vec<T> scale) { return weights * scale; }
};

template <class T>
struct LogShares : Decays {
  using Element = T;
  using Leader = Leading<T, true>;

  static OPDOCK_LANEWISE Vec<T> finish(Vec<T> sum) { return log(sum); }
  static OPDOCK_LANEWISE Vec<T> result(Vec<T> values, Vec<T> leader, Vec<T> logarithm) {
    return (values - leader) - logarithm;
  }
};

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
  const KeptTerms<T> weights = columns * sizeof(T) <= kBlockBytes
                                   ? KeptTerms<T>{padded.data(), divide_up(columns, kLanes) * kLanes}
                                   : KeptTerms<T>{block.output, columns};
  std::array<T, kMostBlockRows> leaders;
  std::array<T, kMostBlockRows> sums;
  fold_rows<typename Law::Leader, T>(block.leaf(), leaders.data());
  sum_exponentials<Rows, Law>(block.leaf(), leaders.data(), sums.data(), weights,
                              [block](std::int64_t index) OPDOCK_INLINED { block.prefetch(index); });
  finish<Law>(sums.data(), rows, columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* const from = Law::kKept ? weights.data + row * weights.row_stride : block.input + row * columns;
    const Vec<T> leader = leaders[row];
    const Vec<T> statistic = sums[row];
    map_row(block.output + row * columns, columns, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
      return Law::result(load(from + index, left...), leader, statistic);
    });
  }
}

/// A contiguous tensor as slabs of `length` rows, whose `width` columns are the slices.
struct Slices {
  std::int64_t length;
  std::int64_t width;
};

/// `weights` has two further rows. The output may be that memory, and so may the panel.
template <class Law, class T = Law::Element>
void softmax_of_panel(const Leaf& panel, KeptTerms<T> weights, T* output, std::int64_t output_stride) {
  T* const leaders = weights.data + panel.rows * weights.row_stride;
  T* const sums = leaders + weights.row_stride;
  fold_columns<typename Law::Leader, T>(panel, leaders);
  sum_exponentials<Columns, Law>(panel, leaders, sums, weights);
  finish<Law>(sums, panel.columns, panel.rows);
  for (std::int64_t row = 0; row < panel.rows; ++row) {
    const T* const from = Law::kKept ? weights.data + row * weights.row_stride
                                     : static_cast<const T*>(panel.data) + row * panel.row_stride;
    map_row(output + row * output_stride, panel.columns, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
      return Law::result(load(from + index, left...), load(leaders + index, left...), load(sums + index, left...));
    });
  }
}

/// For short slices side by side: all steps run over one panel of columns while it is in the cache.
template <class Law, class T = Law::Element>
void softmax_of_columns(const Tensor& input, Slices slices, const Tensor& result) {
  const auto [length, width] = slices;
  const std::int64_t widest =
      std::min(width, kPanelElements / length / kNarrowestPanel * kNarrowestPanel + kNarrowestPanel);
  const std::int64_t panels = divide_up(width, widest);
  const std::int64_t stride = divide_up(widest, Vec<T>::kLanes) * Vec<T>::kLanes;
  // Rows that lie a multiple of a page apart would crowd each other out of the cache.
  const bool copies = input.dtype() != dtype_of<T> || width * sizeof(T) % 1024 == 0;
  const std::int64_t grain = grain_for(length * widest * kExponentialCost * std::int64_t{sizeof(T)});
  parallel_for(input.numel() / (length * width) * panels, grain, [&](std::int64_t begin, std::int64_t end) {
    const Tensor scratch = Tensor::allocate({length + 2, stride}, dtype_of<T>);
    const KeptTerms<T> weights{scratch.data<T>(), stride};
    const OpdockTile held{weights.data, stride, 1, to_c(dtype_of<T>)};
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t column = task % panels * widest;
      const std::int64_t columns = std::min(widest, width - column);
      const auto panel_of = [&](const Tensor& tensor) {
        OpdockTile tile = run_at(tensor, task / panels * length * width + column);
        tile.row_stride = width;
        return tile;
      };
      const OpdockTile from = panel_of(input);
      const OpdockTile to = panel_of(result);
      if (copies) copy_tile(&from, &held, length, columns, 0);
      const OpdockTile& source = copies ? held : from;
      const OpdockTile& target = to.dtype == held.dtype ? to : held;
      softmax_of_panel<Law>({source.data, source.row_stride, length, columns, 0}, weights, static_cast<T*>(target.data),
                            target.row_stride);
      if (to.dtype != held.dtype) copy_tile(&held, &to, length, columns, 0);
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

/// Makes the weights if they are kept, or else the elements relative to their leaders.
template <class Law, class T = Law::Element>
void hold(const T* values, const T* leaders, T* held, std::int64_t count) {
  map_row(held, count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
    const Vec<T> leader = load(leaders + index, left...);
    return Law::kKept ? Law::weight(load(values + index, left...), leader) : load(values + index, left...) - leader;
  });
}

struct Decay {
  OPDOCK_LANEWISE auto operator()(auto held) const { return decay(held); }
};

template <class Law, class T = Law::Element>
void release(const T* held, const T* statistics, T* results, std::int64_t count) {
  map_row(results, count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
    return Law::result(load(held + index, left...), 0, load(statistics + index, left...));
  });
}

/// For all other slices. Each step is a pass over the whole tensor.
template <class Law, class T = Law::Element>
void softmax_in_passes(const Tensor& input, std::int64_t dim, Slices slices, const Tensor& result) {
  static constexpr Reducer kLeaders = folding<typename Law::Leader, T>();
  static constexpr Reducer kTotals = folding<Add<T>, T, std::conditional_t<Law::kKept, Itself, Decay>>(finish<Law>);
  const Tensor statistics = Tensor::allocate({input.numel() / slices.length}, dtype_of<T>);
  const Tensor held = result.dtype() == dtype_of<T> ? result : Tensor::allocate(input.shape(), dtype_of<T>);
  reduce(kLeaders, input, DimSet{1} << dim, statistics);
  map_slices<T>(input, held, slices, statistics.data<T>(), kExponentialCost, hold<Law>);
  reduce(kTotals, held, DimSet{1} << dim, statistics);
  map_slices<T>(held, result, slices, statistics.data<T>(), 2, release<Law>);
}

template <class Args, class Law, class T = Law::Element>
void softmax(const Args& args, const Tensor& result) {
  const Tensor& input = args.input;
  Slices slices{.length = input.size(args.dim), .width = 1};
  for (std::int64_t dim = args.dim + 1; dim < input.ndim(); ++dim) slices.width *= input.shape()[dim];
  if (slices.width == 1 && suits_one_pass(input.numel() / slices.length, slices.length)) {
    for_each_row_block<T>(input, result, slices.length, LongRows::whole, kExponentialCost, softmax_of_rows<Law>);
  } else if (slices.width > 1 && slices.length <= kTallestPanel &&
             (slices.width >= Vec<T>::kLanes || input.numel() <= kNarrowestPanel)) {
    softmax_of_columns<Law>(input, slices, result);
  } else {
    softmax_in_passes<Law>(input, args.dim, slices, result);
  }
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  cpu::for_each_precision([&]<class T>(DTypeSet dtypes) {
    registrar.add_kernel<cpu::softmax<args::softmax, cpu::Shares<T, true>>>(dtypes);
    registrar.add_kernel<cpu::softmax<args::softmin, cpu::Shares<T, false>>>(dtypes);
    registrar.add_kernel<cpu::softmax<args::log_softmax, cpu::LogShares<T>>>(dtypes);
  });
}
