// `interpolate`. One kernel lists the taps of each axis, and in the next a thread sums those of one element.
#include <cstdint>
#include <opdock/families/mapped_axes.hpp>
#include <opdock/families/resampling.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/pooling_nd.hpp>
#include <type_traits>

#include "remap.hpp"

namespace opdock::gpu {
namespace {

constexpr int kMaxRank = 5;
constexpr int kSpatialRank = 3;

/// Of one axis. A kept one has none: its only tap is the position itself.
template <class Weight>
struct TapTable {
  Taps* taps;
  Weight* weights;
  std::int64_t most_taps;
  std::int64_t input_stride;
  int fraction_bits;
};

template <class Weight>
struct ListTaps {
  static constexpr int kResidentBlocks = 2;

  ResampledAxis axes[kSpatialRank];
  TapTable<Weight> tables[kSpatialRank];

  OPDOCK_GPU void operator()(Thread thread) const {
    OPDOCK_NO_UNROLL
    for (int index = 0; index < kSpatialRank; ++index) {
      const TapTable<Weight>& table = tables[index];
      if (table.taps == nullptr || thread.global >= axes[index].count) continue;
      table.taps[thread.global] = axes[index].taps(thread.global, table.weights + (thread.global * table.most_taps));
    }
  }
};

template <class T>
struct BlendTaps {
  using Weight = TapWeight<Wide<T>>;
  static constexpr int kResidentBlocks = 4;

  struct Axis {
    Divider count;
    std::int64_t input_stride;  ///< 0 where a table has it
    std::int64_t result_stride;
    int table;  ///< or -1
  };

  const T* input;
  T* result;
  std::int64_t count;
  int rank;
  Axis axes[kMaxRank];                    ///< in the result's order
  TapTable<Weight> tables[kSpatialRank];  ///< in the order of the dimensions, and aligned with the last

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    std::int64_t positions[kSpatialRank] = {};
    const T* from = input;
    T* to = result;
    Divider::Result place{thread.global, 0};
    OPDOCK_NO_UNROLL
    for (int index = rank - 1; index >= 0; --index) {
      const Axis& axis = axes[index];
      place = axis.count.divide(place.quotient);
      from += place.remainder * axis.input_stride;
      to += place.remainder * axis.result_stride;
      OPDOCK_UNROLL
      for (int each = 0; each < kSpatialRank; ++each)
        positions[each] = axis.table == each ? place.remainder : positions[each];
    }
    *to = convert<T>(sum<0>(from, positions));
  }

  /// Bytes are rounded after each axis, as the passes of the other devices do.
  template <int Index>
  OPDOCK_GPU Weight sum(const T* from, const std::int64_t (&positions)[kSpatialRank]) const {
    if constexpr (Index == kSpatialRank) {
      return widen(*from);
    } else {
      const TapTable<Weight>& table = tables[Index];
      if (table.taps == nullptr) return sum<Index + 1>(from, positions);
      const Taps taps = table.taps[positions[Index]];
      const Weight* const weights = table.weights + (positions[Index] * table.most_taps);
      Weight total = 0;
      OPDOCK_NO_UNROLL
      for (std::int64_t tap = 0; tap < taps.count; ++tap) {
        total += weights[tap] * sum<Index + 1>(from + ((taps.first + tap) * table.input_stride), positions);
      }
      if constexpr (std::is_integral_v<T>) {
        total = (total + (1 << (table.fraction_bits - 1))) >> table.fraction_bits;
        if (total < 0) return 0;
        if (total > 255) return 255;
      }
      return total;
    }
  }
};

template <class T>
void blend_taps(Queue& queue, const args::interpolate& args, const Tensor& result, DimSet dims) {
  using Weight = typename BlendTaps<T>::Weight;
  const MappedAxes axes(args.input, result, dims, memory_order(args.input, result));
  ListTaps<Weight> listing{};
  BlendTaps<T> blending{data<T>(args.input), data<T>(result), result.numel(), axes.rank(), {}, {}};
  Tensor taps[kSpatialRank];
  Tensor weights[kSpatialRank];
  std::int64_t longest = 0;
  for (int index = 0; index < axes.rank(); ++index) {
    const MappedAxis& axis = axes[index];
    const int table = axis.is_mapped() ? axis.dim + kSpatialRank - result.ndim() : -1;
    blending.axes[index] = {Divider(axis.count), axis.is_mapped() ? 0 : axis.input_stride, axis.result_stride, table};
    if (!axis.is_mapped()) continue;
    const ResampledAxis& resampled = listing.axes[table] = resampled_axis(args, axis.dim, axis.count);
    taps[table] = queue.scratch({axis.count, 2}, DType::int64);
    weights[table] = queue.scratch({axis.count, resampled.most_taps()}, dtype_of<Weight>);
    blending.tables[table] =
        listing.tables[table] = {data<Taps>(taps[table]), data<Weight>(weights[table]), resampled.most_taps(),
                                 axis.input_stride, resampled.fraction_bits};
    longest = std::max(longest, axis.count);
  }
  queue.launch_threads(longest, listing);
  queue.launch_threads(result.numel(), blending);
}

void resize(Queue& queue, const args::interpolate& args, const Tensor& result) {
  if (args.mode == ResampledAxis::Mode::area) {
    adaptive_avg_pool_out(result, args.input, result.shape().subspan(2));
    return;
  }
  const DimSet dims = resampled_dims(args, result.shape());
  if (is_nearest(args.mode)) {
    const auto map_of = [&](const MappedAxis& axis) { return resampled_axis(args, axis.dim, axis.count); };
    remap<kMaxRank>(queue, args.input, result, dims, map_of, nullptr);
  } else {
    constexpr DTypeSet kBlended = dtypes::floating | DType::uint8;
    visit_stored<kBlended>(result.dtype(), [&]<class T>() { blend_taps<T>(queue, args, result, dims); });
  }
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::resize>(registrar, dtypes::all, kAnyStrides);
}
