// A convolution of many channels as one matrix product for each tap, over just the windows in which that tap is not on
// padding. That saves a fifth of the work on a 7 by 7 image. Vectors run across the filters.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <opdock/families/convolution.hpp>
#include <opdock/parallel.hpp>
#include <span>

#include "conv/boxes.hpp"
#include "conv/tap_lists.hpp"
#include "conv/tap_products.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class S>
inline constexpr std::int64_t kPanelFilters = 2 * Vec<S>::kLanes;

/// One thread's scratch memory and loops. The input is of the type S, with adjacent channels.
template <class S>
class TapWorker {
  static constexpr std::int64_t kWidth = kPanelFilters<S>;

 public:
  TapWorker(const Convolution& conv, std::int64_t most_windows)
      : conv_(conv),
        chunk_(channels_at_a_time(conv)),
        scratch_(Tensor::allocate({chunk_ * conv.taps() + most_windows + conv.taps(), kWidth}, dtype_of<S>)),
        panel_(scratch_.data<S>()),
        sums_(panel_ + chunk_ * conv.taps() * kWidth) {}

  /// Computes one panel of filters. False if a result is not finite.
  bool convolve(const TapLists& lists, std::int64_t group, std::int64_t first_filter) {
    const std::int64_t filters = std::min(kWidth, conv_.filters - first_filter);
    const std::int64_t windows = lists.windows().size();
    std::array<S, kWidth> bias{};
    if (conv_.bias != nullptr)
      copy_run(bias_from(conv_, group * conv_.filters + first_filter), run_at(bias.data()), filters);
    for (std::int64_t window = 0; window < windows + conv_.taps(); ++window)
      std::ranges::copy(bias, sums_ + window * kWidth);
    if (filters < kWidth) std::fill(panel_, sums_, S{0});

    const std::int64_t weights = group * conv_.weight.group + first_filter * conv_.weight.outer;
    const std::int64_t bytes = size_of(conv_.weight.dtype);
    const bool by_tap = conv_.weight.channel == 1;
    for (std::int64_t channel = 0; channel < conv_.channels; channel += chunk_) {
      const std::int64_t channels = std::min(chunk_, conv_.channels - channel);
      pack(weights + channel * conv_.weight.channel, filters, channels, by_tap);
      const std::int64_t next =
          channel + chunk_ < conv_.channels ? (channel + chunk_) * conv_.taps() : kWidth * conv_.weight.outer;
      WeightsAhead ahead{static_cast<const std::byte*>(conv_.weight.at(weights + next)), conv_.weight.outer * bytes,
                         chunk_ * conv_.taps() * bytes, kWidth};
      const S* const cells = static_cast<const S*>(conv_.input.data) + group * conv_.input.group + channel;
      for (std::int64_t tap = 0; tap < conv_.taps(); ++tap) {
        add_tap<S, 2>({.cells = cells + lists.offset_of(tap),
                       .corners = lists.corners(),
                       .channels = channels,
                       .panel = panel_ + tap * (by_tap ? channels : 1) * kWidth,
                       .panel_stride = (by_tap ? 1 : conv_.taps()) * kWidth,
                       .sums = sums_,
                       .sums_stride = kWidth},
                      lists.windows_of(tap), ahead);
      }
    }
    write_sums(lists.windows(), group * conv_.result.group + first_filter * conv_.result.channel, filters);
    return are_finite(sums_, windows * kWidth);
  }

 private:
  /// Turns the weights round, so that each term has a row of the panel. Those keep the order of the weights' memory.
  void pack(std::int64_t offset, std::int64_t filters, std::int64_t channels, bool by_tap) const {
    Box box{
        {{{filters, conv_.weight.outer, 1}, {channels, conv_.weight.channel, (by_tap ? 1 : conv_.taps()) * kWidth}}}};
    box.set_axes(conv_.window, &WindowAxis::kernel, conv_.weight, (by_tap ? channels : 1) * kWidth);
    copy_box(box, conv_.weight, offset, panel_, true);
  }

  void write_sums(WindowRange windows, std::int64_t offset, std::int64_t filters) const {
    const WindowRuns runs(conv_, conv_.result);
    for (std::int64_t window = windows.begin, count = 0; window < windows.end; window += count) {
      count = std::min(windows.end - window, runs.length - window % runs.length);
      const OpdockTile from{sums_ + (window - windows.begin) * kWidth, kWidth, 1, to_c(dtype_of<S>)};
      const OpdockTile to{conv_.result.at(offset + result_offset(conv_, window)), runs.stride, conv_.result.channel,
                          to_c(conv_.result.dtype)};
      copy_tile(&from, &to, count, filters, 0);
    }
  }

  const Convolution& conv_;
  std::int64_t chunk_;
  Tensor scratch_;
  S* panel_;
  S* sums_;
};

/// A task is one panel of filters for one block of windows. False if a result is not finite.
template <class S>
bool convolve_by_taps(const Convolution& conv) {
  const std::int64_t windows = conv.batch * conv.window.total(&WindowAxis::count);
  const std::int64_t panels = divide_up(conv.filters, kPanelFilters<S>);
  std::int64_t blocks = divide_up(windows, TapLists::most_windows(conv, sizeof(S)));
  // The threads get equal shares, unless blocks would be too small to repay packing the weights.
  while (conv.groups * blocks * panels % num_threads() != 0 && blocks * panels < 16 * num_threads() &&
         windows / blocks > 128)
    ++blocks;
  const std::int64_t block_windows = divide_up(windows, blocks);
  blocks = divide_up(windows, block_windows);

  std::atomic<bool> is_finite = true;
  const std::int64_t task_bytes = (block_windows + 8) * conv.channels * conv.taps() * kVectorBytes;
  parallel_for(conv.groups * blocks * panels, grain_for(task_bytes), [&](std::int64_t task, std::int64_t end) {
    TapWorker<S> worker(conv, block_windows);
    while (task < end) {
      const std::int64_t first = task / (conv.groups * panels) * block_windows;
      const TapLists lists(conv, {first, std::min(first + block_windows, windows)});
      const std::int64_t block_end = std::min(end, (task / (conv.groups * panels) + 1) * conv.groups * panels);
      for (; task < block_end; ++task) {
        if (!worker.convolve(lists, task / panels % conv.groups, task % panels * kPanelFilters<S>)) is_finite = false;
      }
    }
  });
  return is_finite;
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
