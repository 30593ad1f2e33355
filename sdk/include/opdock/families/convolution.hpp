// The arguments of `convolution` as sizes and strides, for the kernels of any device.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <opdock/args/convolutions.hpp>
#include <opdock/families/window.hpp>

namespace opdock {

/// The window slides over the input or, if the convolution is transposed, over the result.
inline Window window_of(const args::convolution& args) {
  const IntSpan kernel = args.weight.shape().subspan(2);
  const IntSpan sizes = args.input.shape().last(kernel.size());
  const WindowOptions options{.kernel = kernel,
                              .stride = args.stride,
                              .padding = args.padding,
                              .dilation = args.dilation,
                              .same = args.same,
                              .kernel_name = "weight"};
  return args.transposed ? Window::giving(sizes, options, args.output_padding) : Window::over(sizes, options);
}

/// A tensor of images or filters. Strides are in elements, and may be zero or negative.
struct Grids {
  void* data;
  DType dtype;
  std::int64_t group;
  std::int64_t outer;    ///< between images, or between the filters of a group
  std::int64_t channel;  ///< between the channels of a group; in a filter, those of the input
  std::array<std::int64_t, kMaxWindowRank> cells;

  void* at(std::int64_t offset) const { return static_cast<std::byte*>(data) + (offset * size_of(dtype)); }

  /// With or without a batch.
  static Grids of_images(const Tensor& images, int rank, std::int64_t group_channels) {
    const IntSpan strides = images.strides();
    const std::int64_t channel = strides[strides.rank() - rank - 1];
    return {images.raw_data(), images.dtype(), group_channels * channel,
            strides[0],        channel,        window_strides(strides, rank)};
  }

  static Grids of_filters(const Tensor& weight, std::int64_t groups, bool transposed) {
    const IntSpan strides = weight.strides();
    return {weight.raw_data(),
            weight.dtype(),
            weight.size(0) / groups * strides[0],
            strides[transposed ? 1 : 0],
            strides[transposed ? 0 : 1],
            window_strides(strides, weight.ndim() - 2)};
  }
};

/// Along one axis of a transposed convolution, the results that lie a stride apart. They take the same taps, and so are
/// the windows of a plain convolution, which may have negative padding.
struct Phase {
  WindowAxis axis;
  std::int64_t first_tap;  ///< of the transposed filter; negative if no tap reaches these results
  std::int64_t tap_step;

  Phase(const WindowAxis& whole, std::int64_t first_result)
      : axis{.size = whole.count, .count = ((whole.size - first_result - 1) / whole.stride) + 1},
        first_tap(whole.kernel - 1),
        tap_step(-whole.stride / std::gcd(whole.stride, whole.dilation)) {
    while (first_tap >= 0 && (whole.cell(0, first_tap) - first_result) % whole.stride != 0) --first_tap;
    if (first_tap < 0) return;
    axis.kernel = (first_tap / -tap_step) + 1;
    axis.dilation = whole.dilation / std::gcd(whole.stride, whole.dilation);
    axis.before = (whole.cell(0, first_tap) - first_result) / whole.stride;
  }
};

struct Convolution {
  Window window;
  bool transposed;
  std::int64_t batch;
  std::int64_t groups;
  std::int64_t channels;  ///< of the input, in each group; may be zero
  std::int64_t filters;   ///< in each group, and so the result's channels there
  Grids input;
  Grids weight;
  Grids result;
  const void* bias;  ///< may be null
  std::int64_t bias_stride;

  Convolution(const args::convolution& args, const Tensor& results)
      : window(window_of(args)),
        transposed(args.transposed),
        batch(args.input.ndim() == args.weight.ndim() ? args.input.size(0) : 1),
        groups(args.groups),
        channels(args.input.size(-window.rank - 1) / groups),
        filters(results.size(-window.rank - 1) / groups),
        input(Grids::of_images(args.input, window.rank, channels)),
        weight(Grids::of_filters(args.weight, groups, transposed)),
        result(Grids::of_images(results, window.rank, filters)),
        bias(args.bias ? args.bias->raw_data() : nullptr),
        bias_stride(args.bias ? args.bias->stride(0) : 0) {}

  constexpr std::int64_t taps() const { return window.total(&WindowAxis::kernel); }
  /// Which size of each axis the input has, and which the result.
  std::int64_t WindowAxis::* input_sizes() const { return transposed ? &WindowAxis::count : &WindowAxis::size; }
  std::int64_t WindowAxis::* result_sizes() const { return transposed ? &WindowAxis::size : &WindowAxis::count; }
  double multiplications() const {
    return static_cast<double>(batch * window.total(&WindowAxis::count)) *
           static_cast<double>(groups * filters * channels * taps());
  }

  /// Whether any tap lies on padding.
  bool reads_padding() const {
    return std::ranges::any_of(window.axes, [](const WindowAxis& axis) {
      return axis.cell(0) < 0 || axis.cell(axis.count - 1, axis.kernel - 1) >= axis.size;
    });
  }

  /// The share of the terms that are not on padding. It is 0 if some tap never is, whose weight would go unseen.
  double share_inside() const {
    double share = 1;
    for (const WindowAxis& axis : window.axes) {
      std::int64_t inside = 0;
      for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
        if (axis.windows_inside(tap).size() == 0) return 0;
        inside += axis.windows_inside(tap).size();
      }
      share *= static_cast<double>(inside) / static_cast<double>(axis.kernel * axis.count);
    }
    return share;
  }

  /// Calls `visit(plain)` with convolutions that are not transposed, and that together write each result once.
  ///
  /// A transposed one gives one for each Phase of each axis, with no channels if no tap reaches it. Its padding stands
  /// for no term at all rather than for zeros, which differs where a weight is not finite.
  template <class Visit>
  void for_each_phase(Visit visit) const {
    if (!transposed) return visit(*this);
    const auto phases_of = [&](int axis) { return std::min(window.axes[axis].stride, window.axes[axis].size); };
    for (std::int64_t index = 0; index < phases_of(0) * phases_of(1) * phases_of(2); ++index) {
      Convolution plain = *this;
      plain.transposed = false;
      plain.keep_phase(0, index / phases_of(2) / phases_of(1));
      plain.keep_phase(1, index / phases_of(2) % phases_of(1));
      plain.keep_phase(2, index % phases_of(2));
      visit(plain);
    }
  }

 private:
  void keep_phase(int along, std::int64_t first_result) {
    const std::int64_t stride = window.axes[along].stride;
    const Phase phase(window.axes[along], first_result);
    window.axes[along] = phase.axis;
    result.data = result.at(first_result * result.cells[along]);
    if (phase.axis.count > 1) result.cells[along] *= stride;
    if (phase.first_tap < 0) {
      channels = 0;
      return;
    }
    weight.data = weight.at(phase.first_tap * weight.cells[along]);
    if (phase.axis.kernel > 1) weight.cells[along] *= phase.tap_step;
  }
};

}  // namespace opdock
