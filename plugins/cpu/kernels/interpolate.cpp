// `interpolate`. A block of the result takes one pass for each resized axis, through buffers that stay in the cache.
#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/resampling.hpp>
#include <opdock/ops/pooling_nd.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "resample/blend.hpp"
#include "resample/dense.hpp"
#include "resample/remap.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::resample {
namespace {

constexpr int kMostPasses = 3;
constexpr std::int64_t kBlockBytes = 96 << 10;
/// Neighbouring blocks both compute the slices where they meet, so a block has at least this many.
constexpr std::int64_t kFewestSlices = 8;

/// T is the type of the passes. The outermost resized axis divides each of the planes before it into slices. A block is
/// some whole planes, or some slices of one; the blocks depend on the shapes alone.
template <class T>
class Separable {
 public:
  Separable(const args::interpolate& args, const MappedAxes& axes, const Tensor& input, const Tensor& result)
      : axes_(axes), input_(input), result_(result), top_(axes[0].is_mapped() ? 0 : 1) {
    for (int index = axes.rank() - 1; index >= top_; --index) {
      if (axes[index].is_mapped())
        passes_[pass_count_++] = {index, resampled_axis(args, axes[index].dim, axes[index].count)};
      if (index > top_) input_slice_ *= axes[index].size;
      if (index > top_) result_slice_ *= axes[index].count;
    }
    // The innermost pass costs the most, so the axes that shrink go before it. Bytes are rounded in each pass, and so
    // take the last dimension first in any layout.
    for (int pass = 1; pass < pass_count_; ++pass) {
      const auto next = passes_.begin() + pass;
      const bool goes_first = std::is_integral_v<T> ? axes[next->index].dim > axes[passes_[0].index].dim
                                                    : next->axis.count < next->axis.size;
      if (goes_first) std::rotate(passes_.begin(), next, next + 1);
    }
  }

  void run() const {
    const MappedAxis& top = axes_[top_];
    const std::int64_t planes = top_ == 0 ? 1 : axes_[0].count;
    const std::int64_t slice_bytes = std::max(input_slice_, result_slice_) * std::int64_t{sizeof(T)};
    const std::int64_t plane_bytes =
        std::max(top.size * input_slice_, top.count * result_slice_) * std::int64_t{sizeof(T)};
    // Planes of short slices are the lines of a transposed pass, which needs several, where there are enough to share.
    const bool is_thin = pass_count_ == 1 && result_slice_ < Vec<T>::kLanes && planes >= 16;
    const std::int64_t fewest = is_thin ? std::clamp<std::int64_t>(planes / 64 * 8, 8, 32) : 1;
    const std::int64_t group = std::min(planes, std::max(kBlockBytes / 2 / plane_bytes, fewest));
    const std::int64_t slices = std::max(kBlockBytes / slice_bytes, kFewestSlices);
    const std::int64_t length =
        group > 1 ? top.count : divide_up(top.count, divide_up(std::min(top.size, top.count), slices));
    const std::int64_t groups = divide_up(planes, group);
    const std::int64_t cuts = divide_up(top.count, length);
    parallel_for(groups * cuts, grain_for(6 * plane_bytes * group / cuts), [&](std::int64_t task, std::int64_t end) {
      Scratch scratch;
      for (; task < end; ++task) {
        const std::int64_t plane = task % groups * group;
        const std::int64_t first = task / groups * length;
        compute_block(plane, std::min(group, planes - plane), first, std::min(first + length, top.count), scratch);
      }
    });
  }

 private:
  struct Pass {
    int index;  ///< among the axes
    ResampledAxis axis;
  };

  struct Scratch {
    Scratch() {}  // NOLINT(modernize-use-equals-default): the default would clear the buffers

    std::array<TapTable<T>, kMostPasses> tables;
    std::array<Buffer<T>, 2> buffers;
  };

  /// Gives the slices of each plane that the block reads.
  Taps find_taps(std::int64_t planes, std::int64_t begin, std::int64_t end, Scratch& scratch) const {
    Taps held{0, axes_[top_].size};
    for (int pass = 0; pass < pass_count_; ++pass) {
      const auto& [index, axis] = passes_[pass];
      scratch.tables[pass].cover(axis, index == top_ ? begin : 0, index == top_ ? end : axis.count);
      if (index == top_ && planes == 1) held = scratch.tables[pass].sources(0, end - begin);
    }
    return held;
  }

  void compute_block(std::int64_t plane, std::int64_t planes, std::int64_t begin, std::int64_t end,
                     Scratch& scratch) const {
    const Taps held = find_taps(planes, begin, end, scratch);
    Dims shape;
    for (int index = 0; index < axes_.rank(); ++index) shape.push_back(index < top_ ? planes : axes_[index].size);
    shape[top_] = held.count;
    int turn = 0;
    const auto buffer_for = [&](std::int64_t elements) {
      Buffer<T>& buffer = scratch.buffers[turn ^= 1];
      buffer.grow(elements, 0);
      return buffer.data();
    };

    const OpdockTile source = run_at(input_, ((plane * axes_[top_].size) + held.first) * input_slice_);
    const OpdockTile target = run_at(result_, ((plane * axes_[top_].count) + begin) * result_slice_);
    const bool converts = input_.dtype() != dtype_of<T>;
    std::int64_t elements = planes * held.count * input_slice_;
    T* from = converts ? buffer_for(elements) : static_cast<T*>(source.data);
    if (converts) copy_run(source, run_at(from), elements);
    for (int pass = 0; pass < pass_count_; ++pass) {
      const int index = passes_[pass].index;
      PassShape around{1, index == top_ ? held : Taps{0, shape[index]}, 1};
      for (int other = 0; other < shape.rank(); ++other) {
        if (other != index) (other < index ? around.lines : around.length) *= shape[other];
      }
      shape[index] = scratch.tables[pass].count();
      elements = around.lines * shape[index] * around.length;
      T* const to = pass + 1 < pass_count_ || converts ? buffer_for(elements) : static_cast<T*>(target.data);
      blend_axis(scratch.tables[pass], around, from, to);
      from = to;
    }
    if (converts) copy_run(run_at(from), target, elements);
  }

  const MappedAxes& axes_;
  const Tensor& input_;
  const Tensor& result_;
  int top_;
  std::int64_t input_slice_ = 1;
  std::int64_t result_slice_ = 1;
  std::array<Pass, kMostPasses> passes_;
  int pass_count_ = 0;
};

void interpolate(const args::interpolate& args, const Tensor& result) {
  if (args.mode == ResampledAxis::Mode::area) {
    adaptive_avg_pool_out(result, args.input, result.shape().subspan(2));
    return;
  }
  const DimSet dims = resampled_dims(args, result.shape());
  const std::int64_t shortest_stepped = is_nearest(args.mode) ? 1 : INT64_MAX;
  map_densely(args.input, result, dims, shortest_stepped,
              [&](MappedAxes& axes, const Tensor& source, const Tensor& target) {
                if (is_nearest(args.mode)) {
                  take_nearest(args, axes, source, target);
                } else {
                  visit_dtype<DType::uint8 | DType::float32 | DType::float64>(
                      widened(source.dtype()), [&]<class T>() { Separable<T>(args, axes, source, target).run(); });
                }
              });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::resample

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::resample::interpolate>(dtypes::all, {.takes = kAnyStrides});
}
