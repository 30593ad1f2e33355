// `grid_sample`. A thread finds the taps of one point, and blends them in each of its channels.
#include <algorithm>
#include <cstdint>
#include <opdock/families/grid_sampling.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {
namespace {

constexpr int kMaxRank = 3;
/// The most threads that share a point whose channels are adjacent.
constexpr std::int64_t kMostSharers = 16;

struct Sampling {
  const void* input;
  const void* points;
  void* result;
  std::int64_t threads;
  std::int64_t channels;
  Divider sharers;
  Offsets<3, kMaxRank + 1> starts;  ///< of a point's picture, its coordinates and its results
  std::int64_t input_channel_stride;
  std::int64_t result_channel_stride;
  std::int64_t coordinate_stride;
  std::int64_t input_strides[kMaxRank];  ///< x first, as are the axes
  grid::Axis axes[kMaxRank];
};

template <class T, int Rank, int Count>
struct SamplePoints : Sampling {
  struct Taps {
    std::int64_t offsets[Rank][Count];
    Wide<T> weights[Rank][Count];
    bool inside[Rank][Count];
  };

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= threads) return;
    const Divider::Result place = sharers.divide(thread.global);
    const auto start = starts.at(place.quotient);
    Taps taps;
    OPDOCK_UNROLL
    for (int axis = 0; axis < Rank; ++axis) {
      const double coordinate = widen(static_cast<const T*>(points)[start[1] + (axis * coordinate_stride)]);
      axes[axis].template for_each_tap<Count>(coordinate, [&](int tap, double position, bool inside, double weight) {
        taps.offsets[axis][tap] = static_cast<std::int64_t>(inside ? position : 0) * input_strides[axis];
        taps.weights[axis][tap] = static_cast<Wide<T>>(weight);
        taps.inside[axis][tap] = inside;
      });
    }
    OPDOCK_NO_UNROLL
    for (std::int64_t channel = place.remainder; channel < channels; channel += sharers.divisor()) {
      const Wide<T> value = sum<Rank - 1>(taps, start[0] + (channel * input_channel_stride), true);
      static_cast<T*>(result)[start[2] + (channel * result_channel_stride)] = convert<T>(value);
    }
  }

  template <int Axis>
  OPDOCK_GPU Wide<T> sum(const Taps& taps, std::int64_t offset, bool inside) const {
    if constexpr (Axis < 0) {
      return inside ? widen(static_cast<const T*>(input)[offset]) : 0;
    } else {
      Wide<T> total = -0.0F;
      OPDOCK_UNROLL
      for (int tap = 0; tap < Count; ++tap) {
        const Wide<T> value = sum<Axis - 1>(taps, offset + taps.offsets[Axis][tap], inside && taps.inside[Axis][tap]);
        total = std::fma(value, taps.weights[Axis][tap], total);
      }
      return total;
    }
  }
};

template <class T>
void launch_form(Queue& queue, const args::grid_sample& args, const Sampling& kernel) {
  grid::visit_form(
      args, [&]<int Rank, int Count>() { queue.launch_threads(kernel.threads, SamplePoints<T, Rank, Count>{kernel}); });
}

void sample(Queue& queue, const args::grid_sample& args, const Tensor& result) {
  const Tensor& input = args.input;
  const int rank = input.ndim() - 2;
  const IntSpan points = args.grid.shape().first(rank + 1);
  Dims picture_strides(rank + 1, 0);
  picture_strides[0] = input.strides()[0];
  Dims result_strides(result.strides());
  result_strides.erase(1);
  const std::int64_t channels = input.shape()[1];
  const std::int64_t sharers = input.strides()[1] == 1 ? std::min(divide_up(channels, 4), kMostSharers) : 1;
  Sampling kernel{input.raw_data(),
                  args.grid.raw_data(),
                  result.raw_data(),
                  count_elements(points) * sharers,
                  channels,
                  Divider(sharers),
                  Offsets<3, kMaxRank + 1>(Layout<3>(points, {picture_strides, args.grid.strides(), result_strides})),
                  input.strides()[1],
                  result.strides()[1],
                  args.grid.strides().back(),
                  {},
                  {}};
  for (int axis = 0; axis < rank; ++axis) {
    kernel.input_strides[axis] = input.stride(-1 - axis);
    kernel.axes[axis] = grid::Axis(args, axis);
  }
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() { launch_form<T>(queue, args, kernel); });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::sample>(registrar, dtypes::floating, kAnyStrides);
}
