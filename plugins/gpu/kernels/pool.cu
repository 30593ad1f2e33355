// The general pools. A thread takes one window, and adjacent threads write adjacent results, channels-last too.
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <opdock/args/pooling_nd.hpp>
#include <opdock/families/pooling.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {
namespace {

/// The most cells in a row of a window, and the most rows, that one thread takes if a reduction could do it.
constexpr std::int64_t kLongestRun = 256;
constexpr int kMostPlaneDims = 4;

enum Side : std::uint8_t { kInput, kValues, kIndices, kSamples, kSides };

struct Pools {
  void* data[kSides];
  Pooling pooling;
  std::int64_t strides[kSides][kMaxWindowRank];  ///< for the samples, each axis's place among those of a plane
  std::int64_t results;
  Divider counts[kMaxWindowRank];
  Divider inner_planes;  ///< those that are closer in the result than its windows
  std::int64_t inner_strides[kSides];
  Offsets<kSides, kMostPlaneDims> outer_planes;
};

template <class T, PoolResult Result>
struct Pool : Pools {
  static constexpr int kResidentBlocks = 2;
  using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
  static constexpr Wide<T> kNothing = Result == PoolResult::average ? 0 : -std::numeric_limits<Wide<T>>::infinity();

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= results) return;
    Divider::Result place = inner_planes.divide(thread.global);
    const std::int64_t inner_plane = place.remainder;
    std::int64_t windows[kMaxWindowRank];
    OPDOCK_UNROLL
    for (int axis = kMaxWindowRank - 1; axis >= 0; --axis) {
      place = counts[axis].divide(place.quotient);
      windows[axis] = place.remainder;
    }
    std::array<std::int64_t, kSides> offsets = outer_planes.at(place.quotient);
    OPDOCK_UNROLL
    for (int side = 0; side < kSides; ++side) offsets[side] += inner_plane * inner_strides[side];

    PoolCells cells[kMaxWindowRank];
    OPDOCK_UNROLL
    for (int axis = 0; axis < kMaxWindowRank; ++axis) {
      const bool is_fractional = pooling.axes[axis].placement == Placement::fractional;
      const auto* const samples = static_cast<const Real*>(data[kSamples]);
      const Real sample = is_fractional ? samples[offsets[kSamples] + strides[kSamples][axis]] : 0;
      cells[axis] = pooling.axes[axis].cells(windows[axis], sample);
      offsets[kValues] += windows[axis] * strides[kValues][axis];
      offsets[kIndices] += windows[axis] * strides[kIndices][axis];
    }
    finish(static_cast<const T*>(data[kInput]) + offsets[kInput], cells, offsets[kValues], offsets[kIndices]);
  }

  OPDOCK_GPU void finish(const T* plane, const PoolCells (&cells)[kMaxWindowRank], std::int64_t value_at,
                         std::int64_t index_at) const {
    const auto flat_index = [&](std::int64_t depth, std::int64_t row, std::int64_t column) {
      return (depth * pooling.axes[1].size + row) * pooling.axes[2].size + column;
    };
    Wide<T> value = kNothing;
    std::int64_t index = flat_index(cells[0].first, cells[1].first, cells[2].first);
    if (cells[0].count == 0 || cells[1].count == 0 || cells[2].count == 0) index = kNoCell;
    OPDOCK_NO_UNROLL
    for (std::int64_t layer = 0; layer < cells[0].count; ++layer) {
      OPDOCK_NO_UNROLL
      for (std::int64_t line = 0; line < cells[1].count; ++line) {
        const std::int64_t depth = cells[0].first + layer * pooling.axes[0].dilation;
        const std::int64_t row = cells[1].first + line * pooling.axes[1].dilation;
        const T* const cells_of_row = plane + depth * strides[kInput][0] + row * strides[kInput][1];
        Wide<T> total = 0;
        for (std::int64_t tap = 0; tap < cells[2].count; ++tap) {
          const std::int64_t column = cells[2].first + tap * pooling.axes[2].dilation;
          const Wide<T> cell = widen(cells_of_row[column * strides[kInput][2]]);
          if constexpr (Result == PoolResult::average) {
            total += cell;
          } else if (cell > value || cell != cell) {
            value = cell;
            index = flat_index(depth, row, column);
          }
        }
        if constexpr (Result == PoolResult::average) value += total;
      }
    }
    if constexpr (Result == PoolResult::average) {
      value /= static_cast<Wide<T>>(cells[0].weight * cells[1].weight * cells[2].weight);
    }
    static_cast<T*>(data[kValues])[value_at] = convert<T>(value);
    if constexpr (Result == PoolResult::largest_and_index) static_cast<std::int64_t*>(data[kIndices])[index_at] = index;
  }
};

template <PoolResult Result>
Outcome launch(Queue& queue, const Pooling& pooling, const std::array<Tensor, kSides>& tensors) {
  const bool is_long =
      pooling.axes[2].widest() > kLongestRun || pooling.axes[0].widest() * pooling.axes[1].widest() > kLongestRun;
  if (is_long && Result != PoolResult::largest_and_index) return Outcome::declined;

  const int leading = tensors[kInput].ndim() - pooling.rank;
  Pools pools{};
  std::array<IntSpan, kSides> strides;
  for (int side = 0; side < kSides; ++side) {
    if (!tensors[side].defined()) continue;
    pools.data[side] = tensors[side].raw_data();
    strides[side] = tensors[side].strides();
    for (int dim = 0; dim < pooling.rank; ++dim) {
      pools.strides[side][kMaxWindowRank - pooling.rank + dim] =
          side == kSamples ? dim * strides[side][leading] : strides[side][leading + dim];
    }
  }
  Layout<kSides> planes(tensors[kInput].shape().first(leading), strides);
  planes.sort_by(kValues);
  const bool has_inner = planes.rank() > 0 && std::abs(planes[planes.rank() - 1].strides[kValues]) <
                                                  std::abs(pools.strides[kValues][kMaxWindowRank - 1]);
  const Layout<kSides>::Dim inner = has_inner ? planes.take_last() : Layout<kSides>::Dim{1, {}};
  if (planes.rank() > kMostPlaneDims) return Outcome::declined;

  pools.pooling = pooling;
  pools.results = tensors[kValues].numel();
  for (int axis = 0; axis < kMaxWindowRank; ++axis) pools.counts[axis] = Divider(pooling.axes[axis].count);
  pools.inner_planes = Divider(inner.size);
  for (int side = 0; side < kSides; ++side) pools.inner_strides[side] = inner.strides[side];
  pools.outer_planes = Offsets<kSides, kMostPlaneDims>(planes);
  visit_stored<dtypes::floating>(queue.dtype(),
                                 [&]<class T>() { queue.launch_threads(pools.results, Pool<T, Result>{pools}); });
  return Outcome::done;
}

template <class Args, PoolResult Result>
Outcome pool_values(Queue& queue, const Args& args, const Tensor& values) {
  return launch<Result>(queue, Pooling::of(args), {args.input, values, Tensor(), random_samples_of(args)});
}

template <class Args>
Outcome pool_with_indices(Queue& queue, const Args& args, const Tensor& values, const Tensor& indices) {
  return launch<PoolResult::largest_and_index>(queue, Pooling::of(args),
                                               {args.input, values, indices, random_samples_of(args)});
}

template <auto... Launchers>
void add_pools(Registrar& registrar) {
  (add_kernel<Launchers>(registrar, dtypes::floating, kAnyStrides), ...);
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  using namespace opdock::gpu;
  add_pools<pool_values<args::max_pool, PoolResult::largest>, pool_values<args::adaptive_max_pool, PoolResult::largest>,
            pool_values<args::fractional_max_pool, PoolResult::largest>,
            pool_values<args::avg_pool, PoolResult::average>, pool_values<args::adaptive_avg_pool, PoolResult::average>,
            pool_with_indices<args::max_pool_with_indices>, pool_with_indices<args::adaptive_max_pool_with_indices>,
            pool_with_indices<args::fractional_max_pool_with_indices>>(registrar);
}
