// How a convolution is cut into blocks of windows, and how a block's cells are laid out for the inner kernel.
//
// Cells are staged in planes, with their padding, so that each tap reads adjacent cells for adjacent windows. Taps a
// whole number of strides apart can share a plane, at a shift. That saves copies, but leaves gaps between the rows of
// windows, which the kernel computes in vain. A plane for each tap has no gaps. Each axis takes what is cheaper.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <opdock/families/convolution.hpp>

#include "work.hpp"

namespace opdock::cpu {

/// The batch, and then the window's axes.
inline constexpr int kBlockAxes = kMaxWindowRank + 1;
/// No more terms than this are added one after another.
inline constexpr std::int64_t kRunTerms = 288;

/// Fewer adjacent weights than this are not worth a run of their own.
inline constexpr std::int64_t kShortestRun = 32;

/// Whether the weights of a tap's channels are adjacent, and enough for a run.
inline bool runs_by_tap(const Convolution& conv) { return conv.weight.channel == 1 && conv.channels >= kShortestRun; }

/// Whether there is less padding than input, and no window lies wholly on it. No offset then overflows on padding.
inline bool has_modest_padding(const Convolution& conv) {
  return std::ranges::all_of(conv.window.axes, [](const WindowAxis& axis) {
    return axis.span() <= 2 * axis.size + 1 && std::max(axis.before, axis.after) < axis.span() &&
           axis.stride <= axis.size + axis.span();
  });
}

struct BlockAxis : WindowAxis {
  std::int64_t input_stride = 0;
  std::int64_t weight_stride = 0;
  std::int64_t result_stride = 0;
  std::int64_t extent = 1;  ///< the windows of a whole block
  std::int64_t planes = 1;  ///< taps this far apart share one
  std::int64_t shift = 0;   ///< between such taps
  std::int64_t pitch = 0;   ///< between neighbours in a plane, and in the sums
  std::int64_t plane_pitch = 0;

  std::int64_t overhang() const { return (kernel - 1) / planes * shift; }
  bool is_pointwise() const { return kernel == 1 && stride == 1 && before == 0 && count == size; }
};

/// The order of each sum is set by `chunk` alone, which never depends on the thread count.
struct Blocks {
  std::array<BlockAxis, kBlockAxes> axes;
  std::int64_t chunk;     ///< the channels that are staged at a time
  std::int64_t filters;   ///< the most that share one staging
  int cut_axis = 0;       ///< a block has all the windows of later axes, and one of earlier ones
  bool is_staged = true;  ///< or else the input is laid out as a staged block would be, and read where it lies
  std::int64_t count = 1;
  std::int64_t channel_pitch = 0;
  std::int64_t sum_pitch = 0;

  /// Sums are of `dtype`, in vectors of `lanes`.
  Blocks(const Convolution& conv, DType dtype, std::int64_t lanes)
      : chunk(even_piece(std::max<std::int64_t>(conv.channels, 1),
                         runs_by_tap(conv) ? kRunTerms : kRunTerms / conv.taps())),
        filters(std::min(conv.filters, kMostFilters)) {
    axes[0] = {{.size = conv.batch, .count = conv.batch}, conv.input.outer, 0, conv.result.outer};
    for (int axis = 0; axis < kMaxWindowRank; ++axis) {
      axes[axis + 1] = {conv.window.axes[axis], conv.input.cells[axis], conv.weight.cells[axis],
                        conv.result.cells[axis]};
    }
    join_pointwise_axes();
    const std::int64_t element_bytes = size_of(dtype);
    const std::int64_t budget = kCachedBytes / element_bytes;
    std::int64_t windows =
        std::clamp<std::int64_t>(budget / (filters + chunk * std::min<std::int64_t>(conv.taps(), 3)), 256, 4096);
    do {
      cut(windows);
      share_planes();
      lay_out(kCacheLineBytes / element_bytes);
      windows /= 2;
    } while (chunk * channel_pitch > 8 * budget && windows >= kWindowUnit);
    for (const BlockAxis& axis : axes) count *= divide_up(axis.count, axis.extent);
    const BlockAxis& inner = axes.back();
    is_staged = conv.taps() > 1 || conv.input.dtype != dtype || inner.input_stride != 1 || inner.count % lanes != 0 ||
                inner.extent % lanes != 0 || cut_axis != kBlockAxes - 1 ||
                !std::ranges::all_of(axes, &BlockAxis::is_pointwise);
    if (!is_staged) channel_pitch = conv.input.channel;
  }

 private:
  /// The staged cells and the sums of a block aim at this, which leaves the second-level cache room for weights.
  static constexpr std::int64_t kCachedBytes = 160 << 10;
  static constexpr std::int64_t kMostFilters = 256;
  /// Whole tiles, on any instruction set.
  static constexpr std::int64_t kWindowUnit = 48;
  /// Staging a cell takes as long as this many multiplications.
  static constexpr double kStagingCost = 5;

  static std::int64_t even_piece(std::int64_t size, std::int64_t longest) {
    return size <= longest ? size : divide_up(size, divide_up(size, std::max<std::int64_t>(longest, 1)));
  }

  void join_pointwise_axes() {
    BlockAxis& inner = axes.back();
    for (int axis = kBlockAxes - 2; axis >= 0 && inner.is_pointwise(); --axis) {
      const BlockAxis& outer = axes[axis];
      if (!outer.is_pointwise()) return;
      if (outer.count > 1 && (outer.input_stride != inner.size * inner.input_stride ||
                              outer.result_stride != inner.size * inner.result_stride)) {
        return;
      }
      inner.count = inner.size *= outer.size;
      axes[axis] = {};
    }
  }

  void cut(std::int64_t windows) {
    cut_axis = 0;
    for (int along = kBlockAxes - 1; along >= 0; --along) {
      BlockAxis& axis = axes[along];
      axis.extent = even_piece(axis.count, windows);
      if (along == kBlockAxes - 1)
        axis.extent = std::min(axis.count, divide_up(axis.extent, kWindowUnit) * kWindowUnit);
      if (axis.extent < axis.count) cut_axis = std::max(cut_axis, along);
      windows = axis.extent < axis.count ? 1 : windows / axis.extent;
    }
  }

  void share_planes() {
    double taps = 1;
    double staged = 1;  // cells for each window
    bool has_rows = false;
    for (const BlockAxis& axis : axes) taps *= static_cast<double>(axis.kernel);
    for (BlockAxis& axis : axes) {
      const std::int64_t common = std::gcd(axis.stride, axis.dilation);
      axis.planes = std::min(axis.kernel, axis.stride / common);
      axis.shift = axis.dilation / common;
      const double gaps = static_cast<double>(axis.overhang()) / static_cast<double>(axis.extent);
      const double shared = static_cast<double>(axis.planes) * (1 + gaps);
      const double wasted = has_rows ? gaps * taps * static_cast<double>(filters) : 0;
      const bool separates = (static_cast<double>(axis.kernel) - shared) * staged * kStagingCost < wasted;
      if (separates) axis.planes = axis.kernel;
      staged *= separates ? static_cast<double>(axis.kernel) : shared;
      has_rows |= axis.extent > 1;
    }
  }

  void lay_out(std::int64_t line) {
    // An odd number of cache lines spreads rows over the cache's sets.
    const auto odd_lines = [=](std::int64_t elements) { return (divide_up(elements, line) | 1) * line; };
    std::int64_t cells = 1;
    std::int64_t windows = 1;
    for (int along = kBlockAxes - 1; along >= 0; --along) {
      axes[along].pitch = cells;
      windows += (axes[along].extent - 1) * cells;
      cells *= axes[along].extent + axes[along].overhang();
    }
    sum_pitch = odd_lines(windows);
    cells = odd_lines(cells);
    for (int along = kBlockAxes - 1; along >= 0; --along) {
      axes[along].plane_pitch = cells;
      cells *= axes[along].planes;
    }
    channel_pitch = odd_lines(cells);
  }
};

/// One block: its windows along each axis.
struct Block {
  std::array<WindowRange, kBlockAxes> ranges;
  std::int64_t windows = 1;       ///< from its first to its last, with the gaps
  std::int64_t input_offset = 0;  ///< if it is not staged
  std::int64_t result_offset = 0;
  bool lies_as_result = true;  ///< its sums are in the result's own order, with no gaps

  Block(const Blocks& blocks, std::int64_t number) {
    std::int64_t dense = 1;
    for (int along = kBlockAxes - 1; along >= 0; --along) {
      const BlockAxis& axis = blocks.axes[along];
      const std::int64_t pieces = divide_up(axis.count, axis.extent);
      const std::int64_t first = number % pieces * axis.extent;
      number /= pieces;
      ranges[along] = {first, std::min(first + axis.extent, axis.count)};
      const std::int64_t size = ranges[along].size();
      windows += (size - 1) * axis.pitch;
      if (!blocks.is_staged) input_offset += first * axis.input_stride;
      result_offset += first * axis.result_stride;
      lies_as_result &= size == 1 || (axis.pitch == dense && axis.result_stride == dense);
      dense *= size;
    }
  }
};

}  // namespace opdock::cpu
