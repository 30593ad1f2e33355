// A convolution of many channels as one matrix product for each tap, over just the windows in which that tap is not on
// padding. That saves a fifth of the work on a 7 by 7 image. Vectors run across the filters.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <opdock/convolution.hpp>
#include <opdock/parallel.hpp>
#include <span>

#include "conv/boxes.hpp"
#include "conv/tap_lists.hpp"
#include "conv/tiles.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class S>
inline constexpr std::int64_t kPanelFilters = 2 * Vec<S>::kLanes;

/// Adds some channels of one tap to the sums of a panel of filters.
template <class S>
struct TapProduct {
  const S* cells;
  const std::int64_t* corners;  ///< by window, its offset from `cells`
  std::int64_t channels;
  const S* panel;
  std::int64_t panel_stride;
  S* sums;  ///< a row for each window
};

/// Meanwhile it prefetches a cache line from `ahead` on for every four channels.
template <class S, int Rows>
OPDOCK_LANEWISE void add_tap_tile(const TapProduct<S>& product, const std::uint16_t* windows, const std::byte* ahead) {
  constexpr std::int64_t kLanes = Vec<S>::kLanes;
  std::array<Vec<S>, std::size_t{2} * Rows> sums;
  std::array<const S*, Rows> rows;
#pragma GCC unroll 6
  for (int row = 0; row < Rows; ++row) {
    sums[2 * row] = sums[2 * row + 1] = 0;
    rows[row] = pinned(product.cells + product.corners[windows[row]]);
  }
  const S* panel = product.panel;
  const std::int64_t panel_stride = product.panel_stride;
  const auto add_channel = [&](std::int64_t channel) OPDOCK_INLINED {
    const Vec<S> low = load(panel);
    const Vec<S> high = load(panel + kLanes);
    panel = pinned(panel + panel_stride);
#pragma GCC unroll 6
    for (int row = 0; row < Rows; ++row) {
      const Vec<S> cell = rows[row][channel];
      sums[2 * row] = fma(cell, low, sums[2 * row]);
      sums[2 * row + 1] = fma(cell, high, sums[2 * row + 1]);
    }
  };
  const std::int64_t channels = product.channels;
  std::int64_t channel = 0;
  for (; channel + 4 <= channels; channel += 4, ahead += kCacheLineBytes) {
    __builtin_prefetch(ahead, 0, 2);
#pragma GCC unroll 4
    for (int each = 0; each < 4; ++each) add_channel(channel + each);
  }
#pragma GCC unroll 1
  for (; channel < channels; ++channel) add_channel(channel);
  S* const all = product.sums;
#pragma GCC unroll 6
  for (int row = 0; row < Rows; ++row) {
    S* const to = all + windows[row] * kPanelFilters<S>;
    store(to, load(to) + sums[2 * row]);
    store(to + kLanes, load(to + kLanes) + sums[2 * row + 1]);
  }
}

/// Walks the weights that are packed next, which in a large model come from main memory, a stretch for each tile.
struct WeightsAhead {
  const std::byte* first;
  std::int64_t row_step;
  std::int64_t row_bytes;
  std::int64_t rows;
  std::int64_t done = 0;

  const std::byte* next(std::int64_t bytes) {
    if (done >= row_bytes && rows > 1) *this = {first + row_step, row_step, row_bytes, rows - 1};
    if (done < row_bytes) done += bytes;
    return first + done - bytes;
  }
};

/// There are no or 4 to 6 `windows`, or at least 8.
template <class S>
[[gnu::noinline]] void add_tap(const TapProduct<S> product, std::span<const std::uint16_t> windows,
                               WeightsAhead& ahead) {
  const std::int64_t stretch = product.channels / 4 * kCacheLineBytes;
  const std::uint16_t* next = windows.data();
  std::int64_t left = std::ssize(windows);
  for (; left == 6 || (left >= 10 && left != 13); left -= 6, next += 6)
    add_tap_tile<S, 6>(product, next, ahead.next(stretch));
  if (left % 4 == 1) {
    add_tap_tile<S, 5>(product, next, ahead.next(stretch));
    left -= 5;
    next += 5;
  }
  for (; left > 0; left -= 4, next += 4) add_tap_tile<S, 4>(product, next, ahead.next(stretch));
}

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
        add_tap<S>({.cells = cells + lists.offset_of(tap),
                    .corners = lists.corners(),
                    .channels = channels,
                    .panel = panel_ + tap * (by_tap ? channels : 1) * kWidth,
                    .panel_stride = (by_tap ? 1 : conv_.taps()) * kWidth,
                    .sums = sums_},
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
