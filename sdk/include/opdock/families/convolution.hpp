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

  /// Calls `visit(plain)` with convolutions that are not transposed, and that together write each result once.
  ///
  /// The results of a transposed one that lie a stride apart take the same taps, and so are a convolution of their own.
  /// That has no channels if no tap reaches it, and may have negative padding. Its padding stands for no term at all
  /// rather than for zeros, which differs where a weight is not finite.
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
    const WindowAxis whole = window.axes[along];
    const std::int64_t common = std::gcd(whole.stride, whole.dilation);
    const std::int64_t tap_step = whole.stride / common;
    std::int64_t last_tap = whole.kernel - 1;
    while (last_tap >= 0 && (whole.cell(0, last_tap) - first_result) % whole.stride != 0) --last_tap;

    WindowAxis& axis = window.axes[along];
    axis = {.size = whole.count, .count = ((whole.size - first_result - 1) / whole.stride) + 1};
    result.data = result.at(first_result * result.cells[along]);
    if (axis.count > 1) result.cells[along] *= whole.stride;
    if (last_tap < 0) {
      channels = 0;
      return;
    }
    axis.kernel = (last_tap / tap_step) + 1;
    axis.dilation = whole.dilation / common;
    axis.before = (whole.cell(0, last_tap) - first_result) / whole.stride;
    weight.data = weight.at(last_tap * weight.cells[along]);
    if (axis.kernel > 1) weight.cells[along] *= -tap_step;
  }
};

}  // namespace opdock
