#include "pool/pool.hpp"

#include <algorithm>
#include <cstdlib>
#include <opdock/parallel.hpp>

#include "batch.hpp"
#include "pool/staging.hpp"
#include "work.hpp"

namespace opdock::cpu {
namespace {

/// A tile stays within both of these, unless one window of its fewest planes is larger.
constexpr std::int64_t kTileCells = 32 << 10;
constexpr std::int64_t kTileWindows = 8 << 10;
/// Where planes are adjacent in memory or in lanes, a tile takes them in multiples of this.
constexpr std::int64_t kPlaneGroup = 32;
constexpr double kCyclesPerThread = 6000;

enum Side : std::uint8_t { kInput, kValues, kIndices, kSamples, kSides };

class Walk {
 public:
  Walk(const Pooler& pooler, const Pooling& pooling, const std::array<const Tensor*, kSides>& tensors)
      : pooler_(pooler), pooling_(pooling) {
    read_strides(tensors);
    join_signals();
    choose_method();
    choose_extent();
  }

  void run() const {
    const std::int64_t tiles = batch_.count() * parts_[0] * parts_[1] * parts_[2] * parts_[3];
    const double tile_cycles = cycles_ * static_cast<double>(batch_.count()) / static_cast<double>(tiles);
    const auto grain = static_cast<std::int64_t>(kCyclesPerThread / tile_cycles) + 1;
    parallel_for(tiles, grain, [&](std::int64_t begin, std::int64_t end) {
      std::array<PoolBuffer, kSamples> buffers;
      for (std::int64_t number = begin; number < end; ++number) run_tile(number, buffers);
    });
  }

 private:
  /// The planes are the innermost of the other dimensions, with any that continue it. The rest are the batch.
  void read_strides(const std::array<const Tensor*, kSides>& tensors) {
    const Tensor& input = *tensors[kInput];
    const int leading = input.ndim() - pooling_.rank;
    Dims order;
    for (int dim = leading - 1; dim >= 0; --dim) {
      const auto is_wider = [&](std::int64_t other) {
        return std::abs(input.strides()[other]) > std::abs(input.strides()[dim]);
      };
      order.insert(std::ranges::find_if(order, is_wider) - order.begin(), dim);
    }
    for (const std::int64_t dim : order) {
      Batch<kSides>::Strides strides{};
      for (int side = 0; side < kSides; ++side)
        strides[side] = tensors[side]->defined() ? tensors[side]->strides()[dim] : 0;
      batch_.add(input.shape()[dim], strides);
    }
    const auto planes = batch_.take_run(1);
    counts_ = {planes.size, pooling_.axes[0].count, pooling_.axes[1].count, pooling_.axes[2].count};

    for (int side = 0; side < kSides; ++side) {
      const Tensor& tensor = *tensors[side];
      if (!tensor.defined()) continue;
      PoolBox& box = boxes_[side];
      box.data = tensor.raw_data();
      box.dtype = tensor.dtype();
      box.strides[0] = planes.strides[side];
      for (int dim = 0; dim < pooling_.rank; ++dim) {
        box.strides[4 - pooling_.rank + dim] =
            side == kSamples ? dim * tensor.strides()[leading] : tensor.strides()[leading + dim];
      }
    }
  }

  /// Signals that lie end to end, and whose windows tile them, are pooled as one.
  void join_signals() {
    PoolAxis& last = pooling_.axes[2];
    const auto continues = [&](Side side, std::int64_t length) {
      return boxes_[side].strides[0] == length * boxes_[side].strides[3];
    };
    const bool tiles = has_close_windows(last) && last.span() == last.stride && last.before == 0 &&
                       last.size == last.count * last.stride;
    if (pooling_.rank > 1 || !tiles || boxes_[kIndices].data != nullptr) return;
    if (!continues(kInput, last.size) || !continues(kValues, last.count)) return;
    last.size *= counts_[0];
    last.count *= counts_[0];
    counts_ = {1, 1, 1, last.count};
  }

  bool lies_right(Side side, Adjacent adjacent) const {
    const PoolDims& strides = boxes_[side].strides;
    if (adjacent == Adjacent::planes) return strides[0] == 1;
    const std::int64_t columns = side == kInput ? pooling_.axes[2].size : counts_[3];
    return adjacent == Adjacent::none || strides[3] == 1 || columns == 1;
  }

  /// By a rough count of the cycles that each takes for one set of planes.
  void choose_method() {
    const auto real = [](std::int64_t number) { return static_cast<double>(number); };
    const auto vectors = [&](std::int64_t count) { return real(divide_up(count, pooler_.lanes)); };
    const PoolAxis& last = pooling_.axes[2];
    const double planes = real(counts_[0]);
    const double windows = real(pooling_.total(&WindowAxis::count));
    const double taps = real(pooling_.widest());
    const double tap_cycles = boxes_[kIndices].data != nullptr ? 2 : 1;

    const auto consider = [&](Pooler::Method method, Adjacent adjacent, double cycles) {
      const auto staging = [&](Side side, double elements) {
        if (lies_right(side, adjacent)) return 0.0;
        const PoolDims& strides = boxes_[side].strides;
        const bool transposes = strides[adjacent == Adjacent::planes ? 3 : 0] == 1 && counts_[0] >= 4;
        const bool steps = adjacent == Adjacent::columns && side == kInput && std::abs(strides[3]) <= 4;
        return 150 + planes * elements * (transposes || steps ? 0.5 : 1.5);
      };
      cycles += staging(kInput, real(pooling_.total(&WindowAxis::size))) +
                staging(kValues, windows) * tap_cycles * tap_cycles;
      if (method_ != nullptr && cycles >= cycles_) return;
      method_ = method;
      adjacent_ = adjacent;
      cycles_ = cycles;
    };
    const bool is_fractional = boxes_[kSamples].data != nullptr;
    const double window_cycles = 20 * windows * (is_fractional ? planes : 1);
    consider(pooler_.singly, Adjacent::none, window_cycles + planes * windows * (2 * taps * tap_cycles + 4));
    if (!is_fractional) {
      const double store_cycles = counts_[0] < pooler_.lanes ? 8 : 3;
      consider(pooler_.across, Adjacent::planes,
               window_cycles + vectors(counts_[0]) * windows * (taps * tap_cycles + store_cycles));
    }
    if (can_slide_in_place(pooling_) && last.count >= 2 * pooler_.lanes) {
      const double edges = real(last.count - last.windows_inside(last.kernel - 1).end + last.windows_inside(0).begin);
      const double row = 15 + (vectors(last.count) + 3 * edges) * (taps * tap_cycles + 2);
      consider(pooler_.lines, Adjacent::columns, 100 + planes * windows / real(last.count) * row);
    }
    if (can_slide_along(pooling_)) {
      const double down = vectors(last.size) * (taps / real(last.widest()) * tap_cycles + 2);
      const double slide =
          vectors(last.count) * (real(last.kernel) * tap_cycles * (has_close_windows(last) ? 1.5 : 9) + 2);
      consider(pooler_.along, Adjacent::columns, 300 + planes * windows / real(last.count) * (35 + down + slide));
    }
  }

  /// The cells that `windows` adjacent windows reach at most.
  static std::int64_t reach(const PoolAxis& axis, std::int64_t windows) {
    if (windows == axis.count) return axis.size;
    const std::int64_t step = axis.placement == Placement::regular ? axis.stride : axis.stride + 1;
    return std::min(axis.size, (windows - 1) * step + axis.span());
  }

  bool is_small(const PoolDims& extent) const {
    std::int64_t cells = extent[0];
    for (int axis = 0; axis < kMaxWindowRank; ++axis) cells *= reach(pooling_.axes[axis], extent[1 + axis]);
    return cells <= kTileCells && extent[0] * extent[1] * extent[2] * extent[3] <= kTileWindows;
  }

  /// Halves the planes, and then the longest axis, but keeps long whatever is adjacent in memory.
  void choose_extent() {
    extent_ = counts_;
    parts_ = {1, 1, 1, 1};
    if (is_small(extent_)) return;
    const PoolDims& strides = boxes_[kInput].strides;
    const bool planes_innermost = std::abs(strides[0]) < std::abs(strides[3]);
    const bool is_fractional = boxes_[kSamples].data != nullptr;
    const std::int64_t group = planes_innermost || adjacent_ == Adjacent::planes ? kPlaneGroup : 1;
    const std::int64_t fewest = planes_innermost && adjacent_ == Adjacent::planes ? 64 * group : group;
    while (!is_small(extent_) && extent_[0] > fewest) extent_[0] = divide_up(extent_[0], 2 * group) * group;

    std::int64_t favour = planes_innermost ? 2 : 8;
    if (adjacent_ == Adjacent::columns) favour = 64;
    while (!is_small(extent_) && !is_fractional && extent_[1] * extent_[2] * extent_[3] > 1) {
      const int outer = extent_[1] >= extent_[2] ? 1 : 2;
      const int dim = extent_[outer] > 1 && extent_[outer] * favour >= extent_[3] ? outer : 3;
      extent_[dim] = divide_up(extent_[dim], 2);
    }
    for (int dim = 0; dim < 4; ++dim) parts_[dim] = divide_up(counts_[dim], extent_[dim]);
  }

  /// The cells under the windows of `results`. A fractional pool's tiles hold whole planes.
  PoolRegion cells_under(const PoolRegion& results) const {
    PoolRegion cells{.origin = {}, .extent = {results.extent[0]}};
    for (int dim = 1; dim < 4; ++dim) {
      const PoolAxis& axis = pooling_.axes[dim - 1];
      std::int64_t end = axis.size;
      if (parts_[dim] > 1) {
        const std::int64_t first = results.origin[dim];
        const std::int64_t last = first + results.extent[dim] - 1;
        const bool is_regular = axis.placement == Placement::regular;
        cells.origin[dim] = std::max<std::int64_t>(is_regular ? axis.cell(first) : axis.cells(first).first, 0);
        end = std::min(end, (is_regular ? axis.cell(last) : axis.cells(last).first) + axis.span());
      }
      cells.extent[dim] = end - cells.origin[dim];
    }
    return cells;
  }

  void run_tile(std::int64_t number, std::array<PoolBuffer, kSamples>& buffers) const {
    PoolRegion results{.origin = {}, .extent = extent_};
    for (int dim = 3; dim >= 0; --dim) {
      if (parts_[dim] == 1) continue;
      results.origin[dim] = number % parts_[dim] * extent_[dim];
      results.extent[dim] = std::min(extent_[dim], counts_[dim] - results.origin[dim]);
      number /= parts_[dim];
    }
    const std::int64_t first_plane = std::exchange(results.origin[0], 0);
    const PoolRegion cells = cells_under(results);
    const Batch<kSides>::Strides offsets = batch_.offsets(number);
    const auto stored = [&](Side side) {
      PoolBox box = boxes_[side];
      box.offset = offsets[side] + first_plane * box.strides[0];
      return box;
    };
    const auto usable = [&](Side side, DType wanted, const PoolRegion& region) {
      const bool serves = boxes_[side].data == nullptr || (boxes_[side].dtype == wanted && lies_right(side, adjacent_));
      return serves ? stored(side) : buffers[side].hold(region, boxes_[side].strides, wanted, adjacent_);
    };
    const auto range = [](const PoolRegion& region, int dim) {
      return WindowRange{region.origin[dim], region.origin[dim] + region.extent[dim]};
    };
    const DType dtype = adjacent_ == Adjacent::planes ? pooler_.across_dtype : pooler_.dtype;
    const PoolTile tile{.pooling = pooling_,
                        .planes = results.extent[0],
                        .windows = {range(results, 1), range(results, 2), range(results, 3)},
                        .columns = range(cells, 3),
                        .input = usable(kInput, dtype, cells),
                        .values = usable(kValues, dtype, results),
                        .indices = usable(kIndices, DType::int64, results),
                        .samples = stored(kSamples)};

    if (tile.input.data != boxes_[kInput].data) copy_region(pooler_.copy, stored(kInput), tile.input, cells);
    method_(tile);
    if (tile.values.data != boxes_[kValues].data) copy_region(pooler_.copy, tile.values, stored(kValues), results);
    if (tile.indices.data != boxes_[kIndices].data) copy_region(pooler_.copy, tile.indices, stored(kIndices), results);
  }

  const Pooler& pooler_;
  Pooling pooling_;
  std::array<PoolBox, kSides> boxes_;
  Batch<kSides> batch_;
  PoolDims counts_;  ///< the planes, and the windows of each axis
  PoolDims extent_;  ///< of a tile
  PoolDims parts_;   ///< the tiles
  Pooler::Method method_ = nullptr;
  Adjacent adjacent_ = Adjacent::none;
  double cycles_ = 0;
};

}  // namespace

void pool(const Pooler& pooler, const Pooling& pooling, const Tensor& input, const Tensor& values,
          const Tensor& indices, const Tensor& samples) {
  Walk(pooler, pooling, {&input, &values, &indices, &samples}).run();
}

}  // namespace opdock::cpu
