// A convolution of a channels-last input as one matrix product for each region, so that no work goes into padding,
// which is a fifth of it on a 7 by 7 image. Vectors run across the filters.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <opdock/families/convolution.hpp>
#include <opdock/parallel.hpp>
#include <type_traits>
#include <vector>

#include "conv/boxes.hpp"
#include "conv/region_tiles.hpp"
#include "conv/regions.hpp"
#include "gemm/blocks.hpp"
#include "gemm/pairs.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The most terms that are added one after another, and so the most taps.
inline constexpr std::int64_t kRegionTerms = 576;

/// How the work is cut up. The order of each sum is set by `channels` alone, which never depends on the thread count.
template <class T>
struct RegionPlan {
  using S = gemm::Sum<T>;
  /// The channels in one T.
  static constexpr std::int64_t kPacking = std::is_same_v<T, gemm::Pair> ? 2 : 1;

  gemm::Cut channels;  ///< counted in T; the weights of a piece are packed together
  gemm::Cut filters;   ///< into panels
  gemm::Cut results;   ///< into blocks
  bool keeps_panels;   ///< all fit the second-level cache, so that a thread packs each once

  RegionPlan(const Convolution& conv, std::int64_t result_count)
      : channels(gemm::Cut::at_most(kRegionTerms / conv.taps(), divide_up(conv.channels, kPacking), 1)),
        filters(gemm::Cut::at_most(gemm::kTileColumns<S>, conv.filters, Vec<S>::kLanes)),
        results{result_count, 1, 1} {
    const std::int64_t panels = conv.groups * filters.count;
    keeps_panels = panels * channels.count * panel_elements(conv) * std::int64_t{sizeof(S)} <= gemm::kPackedBytes;
    // A block's sums and cells should stay in the cache, and a block must repay packing what is not kept.
    const std::int64_t row_bytes =
        (width() + (keeps_panels ? conv.groups * channels.size : channels.longest())) * sizeof(S);
    const std::int64_t most =
        std::clamp<std::int64_t>(gemm::kPackedBytes * 3 / 4 / row_bytes, 200, keeps_panels ? 512 : 1024);
    results.count = divide_up(result_count, most);
    while (results.count * panels % num_threads() != 0 && results.count * panels < 16 * num_threads() &&
           result_count / results.count > (keeps_panels ? 32 : 128)) {
      ++results.count;
    }
  }

  std::int64_t width() const { return gemm::round_up(filters.longest(), Vec<S>::kLanes); }
  std::int64_t panel_elements(const Convolution& conv) const { return channels.longest() * conv.taps() * width(); }
};

/// One thread's scratch memory and loops. The input holds T, in whose units its strides are.
template <class T>
class RegionWorker {
  using S = gemm::Sum<T>;
  static constexpr std::int64_t kPacking = RegionPlan<T>::kPacking;

 public:
  RegionWorker(const Convolution& conv, const Regions& regions, const RegionPlan<T>& plan)
      : conv_(conv),
        regions_(regions),
        plan_(plan),
        results_(conv, conv.result, conv.result_sizes()),
        width_(plan.width()),
        // Packing is faster in the order of the weights' memory, but few channels need their taps in a row.
        by_tap_(conv.weight.channel == 1 || conv.transposed || conv.channels < 32),
        is_packed_(plan.keeps_panels ? conv.groups * plan.filters.count : 0) {
    const std::int64_t kept = plan.keeps_panels ? std::ssize(is_packed_) * plan.channels.count : 1;
    const std::int64_t for_panels = (kept + kPacking - 1) * plan.panel_elements(conv);
    const std::int64_t rows = plan.results.longest();
    scratch_ = Tensor::allocate({for_panels + rows * (width_ + std::int64_t{sizeof(Place) / sizeof(S)})}, dtype_of<S>);
    panels_ = scratch_.data<S>();
    unpaired_ = reinterpret_cast<BFloat16*>(panels_ + kept * plan.panel_elements(conv));
    sums_ = panels_ + for_panels;
    places_ = reinterpret_cast<Place*>(sums_ + rows * width_);
    listed_.reserve(regions.count());
  }

  /// Computes one panel, numbered through the groups, for one block. False if a region's first result is not finite, as
  /// it is not if any of its weights is not.
  bool convolve(std::int64_t block_number, std::int64_t panel_number) {
    const WindowRange block{plan_.results.start(block_number), plan_.results.start(block_number + 1)};
    if (std::exchange(listed_block_, block_number) != block_number) regions_.list(block, places_, listed_);
    const std::int64_t group = panel_number / plan_.filters.count;
    const std::int64_t first = plan_.filters.start(panel_number % plan_.filters.count);
    const std::int64_t filters = plan_.filters.start(panel_number % plan_.filters.count + 1) - first;
    const std::int64_t result = group * conv_.result.group + first * conv_.result.channel;
    const bool is_direct = conv_.result.dtype == dtype_of<S> && conv_.result.channel == 1 &&
                           filters % Vec<S>::kLanes == 0 && results_.length == regions_.results() &&
                           plan_.channels.count == 1;
    Matrix<S> sums{sums_, width_, 1};
    if (is_direct)
      sums = {static_cast<S*>(conv_.result.at(result + results_.offset_of(block.begin))), results_.stride, 1};

    alignas(kCacheLineBytes) std::array<S, gemm::kTileColumns<S>> bias{};
    if (conv_.bias != nullptr) copy_run(bias_from(conv_, group * conv_.filters + first), run_at(bias.data()), filters);
    const std::int64_t weights = group * conv_.weight.group + first * conv_.weight.outer;
    for (std::int64_t piece = 0; piece < plan_.channels.count; ++piece) {
      const WindowRange channels{plan_.channels.start(piece), plan_.channels.start(piece + 1)};
      S* const panel = panels_ + (plan_.keeps_panels ? panel_number * plan_.channels.count + piece : 0) *
                                     plan_.panel_elements(conv_);
      const bool packs = !plan_.keeps_panels || !is_packed_[panel_number];
      if (packs) pack(weights, filters, channels, panel);
      FiltersAhead ahead = packs ? filters_after(weights, filters, channels) : FiltersAhead{};
      ahead.next = packs && ahead.left > 0 ? ahead.next : reinterpret_cast<std::intptr_t>(panel);
      RegionProduct<T> product{
          .cells = static_cast<const S*>(conv_.input.data) + group * conv_.input.group + channels.begin,
          .runs = {},
          .run_length = 0,
          .panel = panel,
          .panel_stride = (by_tap_ ? 1 : conv_.taps()) * width_,
          .earlier = piece == 0 ? Matrix<const S>{bias.data(), 0, 1} : sums.read_only(),
          .sums = sums,
          .ahead_bytes = divide_up(ahead.bytes, channels.size())};
      for (const Region& region : listed_) {
        list_runs(region, channels.size(), product);
        sum_region(product, region.places, divide_up(filters, Vec<S>::kLanes), ahead);
      }
    }
    if (plan_.keeps_panels) is_packed_[panel_number] = true;
    if (!is_direct) write_sums(block, result, filters);
    return std::ranges::all_of(listed_, [&](const Region& region) {
      return !region.has_first || are_finite(sums.at(region.places[0].row, 0), gemm::round_up(filters, Vec<S>::kLanes));
    });
  }

 private:
  /// Turns the weights round, so that each term has a row of the panel.
  void pack(std::int64_t weights, std::int64_t filters, WindowRange channels, S* panel) const {
    const std::int64_t count = std::min(kPacking * channels.end, conv_.channels) - kPacking * channels.begin;
    const std::int64_t offset = weights + kPacking * channels.begin * conv_.weight.channel;
    const auto turn = [&]<class Stored>(Stored* rows) {
      if (filters < width_) std::fill_n(rows, count * conv_.taps() * width_, Stored{});
      Box box{
          {{{filters, conv_.weight.outer, 1}, {count, conv_.weight.channel, (by_tap_ ? 1 : conv_.taps()) * width_}}}};
      box.set_axes(conv_.window, &WindowAxis::kernel, conv_.weight, (by_tap_ ? count : 1) * width_);
      copy_box(box, conv_.weight, offset, rows, true);
    };
    if constexpr (kPacking == 1) {
      turn(panel);
    } else {
      turn(unpaired_);
      pair_rows(count, panel);
    }
  }

  void pair_rows(std::int64_t channels, S* panel) const {
    const std::int64_t lines = by_tap_ ? conv_.taps() : 1;
    const std::int64_t length = conv_.taps() / lines * width_;
    const BFloat16* from = unpaired_;
    for (std::int64_t line = 0; line < lines; ++line) {
      for (std::int64_t left = channels; left > 0; from += std::min<std::int64_t>(left, 2) * length, left -= 2) {
        for (std::int64_t at = 0; at < length; at += Vec<S>::kLanes, panel += Vec<S>::kLanes) {
          store(panel, gemm::interleave(from + at, left > 1 ? from + length + at : nullptr));
        }
      }
    }
  }

  /// Those of the next channels or the next panel, if each filter's are adjacent.
  FiltersAhead filters_after(std::int64_t weights, std::int64_t filters, WindowRange channels) const {
    if (conv_.weight.channel != conv_.taps()) return {};
    const std::int64_t bytes = size_of(conv_.weight.dtype);
    const std::int64_t next =
        channels.end < plan_.channels.size ? kPacking * channels.end * conv_.taps() : filters * conv_.weight.outer;
    return {reinterpret_cast<std::intptr_t>(conv_.weight.data) + (weights + next) * bytes, conv_.weight.outer * bytes,
            kPacking * channels.size() * conv_.taps() * bytes, filters};
  }

  void list_runs(const Region& region, std::int64_t channels, RegionProduct<T>& product) {
    const auto& [deep, down, across] = region.sides;
    const bool joins = by_tap_ && across->tap_cell_step == channels && across->taps.step == 1;
    const std::int64_t tap_stride = (by_tap_ ? channels : 1) * width_;
    std::size_t count = 0;
    for (std::int64_t z = 0; z < deep->tap_count; ++z) {
      for (std::int64_t y = 0; y < down->tap_count; ++y) {
        const std::int64_t line =
            (deep->taps[z] * conv_.window.axes[1].kernel + down->taps[y]) * conv_.window.axes[2].kernel;
        for (std::int64_t x = 0; x < (joins ? 1 : across->tap_count); ++x) {
          runs_[count++] = {z * deep->tap_cell_step + y * down->tap_cell_step + x * across->tap_cell_step,
                            (line + across->taps[x]) * tap_stride};
        }
      }
    }
    product.runs = std::span(runs_).first(count);
    product.run_length = (joins ? across->tap_count : 1) * channels;
  }

  void write_sums(WindowRange block, std::int64_t offset, std::int64_t filters) const {
    for (std::int64_t row = block.begin, count = 0; row < block.end; row += count) {
      count = std::min(block.end - row, results_.length - row % results_.length);
      const OpdockTile from{sums_ + (row - block.begin) * width_, width_, 1, to_c(dtype_of<S>)};
      const OpdockTile to{conv_.result.at(offset + results_.offset_of(row)), results_.stride, conv_.result.channel,
                          to_c(conv_.result.dtype)};
      copy_tile(&from, &to, count, filters, 0);
    }
  }

  const Convolution& conv_;
  const Regions& regions_;
  const RegionPlan<T>& plan_;
  CellRuns results_;
  std::int64_t width_;
  bool by_tap_;  ///< whether a panel has the rows of one tap together, or those of one channel
  std::vector<bool> is_packed_;
  Tensor scratch_;
  S* panels_;
  BFloat16* unpaired_;
  S* sums_;
  Place* places_;
  std::int64_t listed_block_ = -1;
  std::vector<Region> listed_;
  std::array<CellRun, kRegionTerms> runs_;
};

/// A task is one panel of filters for one block of results. False if a weight may not be finite.
template <class T>
bool convolve_by_regions(const Convolution& conv) {
  const Regions regions(conv);
  const RegionPlan<T> plan(conv, regions.results());
  const std::int64_t panels = conv.groups * plan.filters.count;
  const std::int64_t task_bytes =
      (plan.results.longest() + 8) * (plan.channels.size * conv.taps() + 16) * plan.width() * sizeof(gemm::Sum<T>) / 2;
  std::atomic<bool> is_finite = true;
  parallel_for(plan.results.count * panels, grain_for(task_bytes), [&](std::int64_t task, std::int64_t end) {
    RegionWorker<T> worker(conv, regions, plan);
    for (; task < end; ++task) {
      if (!worker.convolve(task / panels, task % panels)) is_finite = false;
    }
  });
  return is_finite;
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
