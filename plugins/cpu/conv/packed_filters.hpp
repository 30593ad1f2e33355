// A convolution's float32 weights, in the order in which a plan's products read them.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <opdock/families/convolution.hpp>
#include <opdock/parallel.hpp>

#include "conv/boxes.hpp"
#include "conv/nonzero_products.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Some filters of one group. Their weights lie as [word of channels][tap][channel][width].
struct FilterPanel {
  static constexpr std::int64_t kMostWidth = kMostPanelVectors * Vec<float>::kLanes;

  static std::int64_t width_for(std::int64_t filters) {
    return divide_up(filters, 2 * Vec<float>::kLanes) * 2 * Vec<float>::kLanes;
  }
  static std::int64_t count(const Convolution& conv) { return conv.groups * divide_up(conv.filters, kMostWidth); }
  static std::int64_t elements_of_all(const Convolution& conv) {
    return conv.groups * width_for(conv.filters) * conv.channels * conv.taps();
  }

  FilterPanel(const Convolution& conv, std::int64_t index)
      : group(index / divide_up(conv.filters, kMostWidth)),
        first(index % divide_up(conv.filters, kMostWidth) * kMostWidth),
        filters(std::min(kMostWidth, conv.filters - first)),
        width(width_for(filters)),
        offset((group * width_for(conv.filters) + first) * conv.channels * conv.taps()) {}

  std::int64_t group;
  std::int64_t first;  ///< in its group
  std::int64_t filters;
  std::int64_t width;   ///< with zeros after the filters
  std::int64_t offset;  ///< among the packed weights
};

/// False if a weight is not finite, so that a zero or the padding would make NaN of it.
inline bool pack_filters(const Convolution& conv, const Tensor& weight, float* packed) {
  const Grids weights = Grids::of_filters(weight, conv.groups, false);
  const std::int64_t words = divide_up(conv.channels, kWordChannels);
  std::atomic<bool> is_finite = true;
  const std::int64_t grain = grain_for(kWordChannels * conv.taps() * FilterPanel::kMostWidth * 16);
  parallel_for(FilterPanel::count(conv) * words, grain, [&](std::int64_t task, std::int64_t end) {
    for (; task < end; ++task) {
      const FilterPanel panel(conv, task / words);
      const std::int64_t channel = task % words * kWordChannels;
      const std::int64_t channels = std::min(kWordChannels, conv.channels - channel);
      float* const to = packed + panel.offset + channel * conv.taps() * panel.width;
      const std::int64_t count = channels * conv.taps() * panel.width;
      if (panel.filters < panel.width) std::fill_n(to, count, 0.0F);
      Box box{{{{panel.filters, weights.outer, 1}, {channels, weights.channel, panel.width}}}};
      box.set_axes(conv.window, &WindowAxis::kernel, weights, channels * panel.width);
      copy_box(box, weights, panel.group * weights.group + panel.first * weights.outer + channel * weights.channel, to,
               true);
      if (!are_finite(to, count)) is_finite = false;
    }
  });
  return is_finite;
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
