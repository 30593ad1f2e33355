// What the shared kernels know of a convolution that is not transposed, and the one that gives each result a thread.
#pragma once

#include <cmath>
#include <cstdint>
#include <opdock/families/convolution.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {

/// Adds runs of 256 terms, and those in groups of 256, which bounds the rounding error.
template <class S>
struct LevelledSum {
  S run = 0;
  S runs = 0;
  S groups = 0;
  std::uint32_t terms = 0;

  OPDOCK_GPU void add_product(S first, S second) {
    run = std::fma(first, second, run);
    if (++terms % 256 != 0) return;
    runs += run;
    run = 0;
    if (terms % (256 * 256) != 0) return;
    groups += runs;
    runs = 0;
  }
  OPDOCK_GPU S total() const { return groups + (runs + run); }
};

/// The members of every kernel of a convolution, whatever its dtype. Windows are numbered through the batch.
struct Windows {
  /// Where a window starts.
  struct Place {
    std::int64_t image;
    std::int64_t at[kMaxWindowRank];
  };

  Convolution conv;
  bool skips_padding;  ///< rather than multiplying it as zeros
  std::int64_t count;
  Divider counts[kMaxWindowRank];

  Windows(const Convolution& plain, bool is_phase)
      : conv(plain), skips_padding(is_phase), count(plain.batch * plain.window.total(&WindowAxis::count)) {
    for (int axis = 0; axis < kMaxWindowRank; ++axis) counts[axis] = Divider(plain.window.axes[axis].count);
  }

  OPDOCK_GPU Place place_of(std::int64_t window) const {
    Place place{window, {}};
    OPDOCK_UNROLL
    for (int axis = kMaxWindowRank - 1; axis >= 0; --axis) {
      const Divider::Result parts = counts[axis].divide(place.image);
      place.image = parts.quotient;
      place.at[axis] = parts.remainder;
    }
    return place;
  }

  OPDOCK_GPU bool is_inside(int axis, std::int64_t cell) const {
    return static_cast<std::uint64_t>(cell) < static_cast<std::uint64_t>(conv.window.axes[axis].size);
  }

  /// Adds the taps of one line of a filter. `cells` is null where that whole line is on padding.
  template <class T>
  OPDOCK_GPU void add_line(LevelledSum<Wide<T>>& sum, const T* weight, const T* cells, std::int64_t window) const {
    const WindowAxis& axis = conv.window.axes[2];
    std::int64_t x = axis.cell(window);
    OPDOCK_NO_UNROLL
    for (std::int64_t tap = 0; tap < axis.kernel; ++tap, x += axis.dilation, weight += conv.weight.cells[2]) {
      const bool is_cell = cells != nullptr && is_inside(2, x);
      if (is_cell || !skips_padding)
        sum.add_product(widen(*weight), is_cell ? widen(cells[x * conv.input.cells[2]]) : Wide<T>(0));
    }
  }

  /// One result without its bias.
  template <class T>
  OPDOCK_GPU Wide<T> sum_of(std::int64_t group, std::int64_t filter, const Place& place) const {
    const WindowAxis* const axes = conv.window.axes;
    const T* cells = static_cast<const T*>(conv.input.data) + group * conv.input.group + place.image * conv.input.outer;
    const T* weights = static_cast<const T*>(conv.weight.data) + group * conv.weight.group + filter * conv.weight.outer;
    LevelledSum<Wide<T>> sum;
    OPDOCK_NO_UNROLL
    for (std::int64_t channel = 0; channel < conv.channels && !std::isnan(sum.run); ++channel) {
      OPDOCK_NO_UNROLL
      for (std::int64_t layer = 0; layer < axes[0].kernel; ++layer) {
        const std::int64_t z = axes[0].cell(place.at[0], layer);
        OPDOCK_NO_UNROLL
        for (std::int64_t line = 0; line < axes[1].kernel; ++line) {
          const std::int64_t y = axes[1].cell(place.at[1], line);
          const bool has_cells = is_inside(0, z) && is_inside(1, y);
          add_line<T>(sum, weights + layer * conv.weight.cells[0] + line * conv.weight.cells[1],
                      has_cells ? cells + z * conv.input.cells[0] + y * conv.input.cells[1] : nullptr, place.at[2]);
        }
      }
      cells += conv.input.channel;
      weights += conv.weight.channel;
    }
    return sum.total();
  }

  template <class T>
  OPDOCK_GPU void finish(std::int64_t group, std::int64_t filter, const Place& place, Wide<T> sum) const {
    const std::int64_t channel = group * conv.filters + filter;
    if (conv.bias != nullptr) sum += widen(static_cast<const T*>(conv.bias)[channel * conv.bias_stride]);
    std::int64_t offset = place.image * conv.result.outer + channel * conv.result.channel;
    OPDOCK_UNROLL
    for (int axis = 0; axis < kMaxWindowRank; ++axis) offset += place.at[axis] * conv.result.cells[axis];
    static_cast<T*>(conv.result.data)[offset] = convert<T>(sum);
  }
};

struct SeparateWindows : Windows {
  bool across_channels;  ///< neighbouring threads take neighbouring channels, and not windows
  Divider neighbours;
  Divider filters;

  explicit SeparateWindows(const Windows& windows)
      : Windows(windows),
        across_channels(conv.result.channel == 1),
        neighbours(across_channels ? conv.groups * conv.filters : count),
        filters(conv.filters) {}

  OPDOCK_ANYWHERE std::int64_t results() const { return count * conv.groups * conv.filters; }
};

/// For depthwise and other thin filters, which share too few cells to fill a tile.
template <class T>
struct EachResult : SeparateWindows {
  static constexpr int kResidentBlocks = 3;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= results()) return;
    const Divider::Result parts = neighbours.divide(thread.global);
    const Divider::Result channel = filters.divide(across_channels ? parts.remainder : parts.quotient);
    const Place place = place_of(across_channels ? parts.quotient : parts.remainder);
    finish<T>(channel.quotient, channel.remainder, place, sum_of<T>(channel.quotient, channel.remainder, place));
  }
};

}  // namespace opdock::gpu
