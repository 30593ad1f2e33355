// Any convolution that is not transposed: each thread stages blocks of cells, and sweeps the filters over them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/convolution.hpp>
#include <opdock/parallel.hpp>
#include <span>
#include <vector>

#include "conv/blocks.hpp"
#include "conv/boxes.hpp"
#include "conv/tiles.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// One thread's scratch memory and loops. The weights are of the type S, in which it sums.
template <class S>
class StagedWorker {
 public:
  StagedWorker(const Convolution& conv, const Blocks& blocks)
      : conv_(conv),
        blocks_(blocks),
        whole_terms_(list_terms(conv, blocks, blocks.chunk)),
        last_terms_(list_terms(conv, blocks, conv.channels % blocks.chunk)),
        panel_count_(std::min<std::int64_t>(kRunTerms, std::ssize(whole_terms_)) * kCacheLineBytes / sizeof(S) * 4),
        staged_count_(blocks.is_staged ? blocks.chunk * blocks.channel_pitch + kCacheLineBytes / sizeof(S) : 0),
        sum_count_(blocks.filters * blocks.sum_pitch),
        scratch_(Tensor::allocate({panel_count_ + staged_count_ + sum_count_ * (is_deep() ? 2 : 1) + blocks.filters},
                                  dtype_of<S>)),
        panel_(scratch_.data<S>()),
        staged_(panel_ + panel_count_),
        sums_(staged_ + staged_count_),
        bias_(panel_ + scratch_.numel() - blocks.filters) {}

  void convolve(std::int64_t group, const Block& block, WindowRange filters) {
    const std::int64_t result = group * conv_.result.group + filters.begin * conv_.result.channel + block.result_offset;
    const bool is_direct = block.lies_as_result && conv_.result.dtype == dtype_of<S> && !is_deep();
    clear_padding(block);
    read_bias(group * conv_.filters + filters.begin, filters.size());
    Sweep<S> sweep{.cells = staged_,
                   .panel = panel_,
                   .windows = block.windows,
                   .rows = filters.size(),
                   .weights = static_cast<const S*>(
                       conv_.weight.at(group * conv_.weight.group + filters.begin * conv_.weight.outer)),
                   .weight_stride = conv_.weight.outer,
                   .bias = bias_,
                   .earlier_stride = blocks_.sum_pitch,
                   .sums = sums_,
                   .sum_stride = blocks_.sum_pitch,
                   .sum_room = blocks_.sum_pitch};
    const std::int64_t next_chunk = blocks_.chunk * conv_.weight.channel;
    std::int64_t runs = 0;
    for (std::int64_t channel = 0; channel < conv_.channels || channel == 0; channel += blocks_.chunk) {
      const std::int64_t channels = std::min(blocks_.chunk, conv_.channels - channel);
      const std::int64_t input = group * conv_.input.group + channel * conv_.input.channel;
      sweep.cells = cells_of(block, input, channels);
      std::span<const Term> terms = channels == blocks_.chunk ? whole_terms_ : last_terms_;
      do {
        sweep.run = Run::first_of(terms);
        terms = terms.subspan(sweep.run.terms.size());
        const bool is_last = terms.empty() && channel + channels == conv_.channels;
        if (is_last && is_direct) {
          sweep.sums = static_cast<S*>(conv_.result.at(result));
          sweep.sum_stride = conv_.result.channel;
          sweep.sum_room = block.windows;
        }
        sweep_bands(sweep, terms.empty() ? next_chunk : terms[0].weight);
        sweep.earlier = sums_;
        if (is_deep() && (++runs % kAddedRuns == 0 || is_last)) {
          add_to_totals(block.windows, filters.size(), runs <= kAddedRuns);
          sweep.earlier = nullptr;
        }
      } while (!terms.empty());
      sweep.weights += next_chunk;
    }
    if (!is_direct) write_sums(block, result, filters.size());
  }

 private:
  /// No more runs than this are added one after another either. Their sums then join the totals.
  static constexpr std::int64_t kAddedRuns = 128;

  bool is_deep() const { return conv_.channels * conv_.taps() > 2 * kAddedRuns * kShortestRun; }

  void read_bias(std::int64_t first, std::int64_t count) {
    std::fill_n(bias_, count, S{0});
    if (conv_.bias != nullptr) copy_run(bias_from(conv_, first), run_at(bias_), count);
  }

  /// Staging writes only cells, so zeros stay in place for as long as blocks have their padding in the same places.
  void clear_padding(const Block& block) {
    std::array<std::int64_t, std::size_t{2} * kBlockAxes> borders;
    for (int along = 0; along < kBlockAxes; ++along) {
      const BlockAxis& axis = blocks_.axes[along];
      const auto [first, end] = block.ranges[along];
      borders[along] = std::min<std::int64_t>(axis.cell(first), 0);
      borders[kBlockAxes + along] = axis.cell(end - 1, axis.kernel - 1) < axis.size ? -1 : first;
    }
    if (std::exchange(borders_, borders) != borders) std::fill_n(staged_, staged_count_, S{0});
  }

  /// Stages them, if they need it.
  const S* cells_of(const Block& block, std::int64_t input, std::int64_t channels) {
    if (!blocks_.is_staged) return static_cast<const S*>(conv_.input.at(input + block.input_offset));
    if (channels > 0) stage(block, input, channels);
    return staged_;
  }

  /// Adds a side to `box` for each axis from `Along` on, in each of its planes.
  template <int Along = 0>
  void stage(const Block& block, std::int64_t input, std::int64_t channels, Box box = {}, std::int64_t staged = 0) {
    if constexpr (Along == kBlockAxes) {
      box.sides.back() = {channels, conv_.input.channel, blocks_.channel_pitch};
      box.straighten();
      gather_box(box, conv_.input, input, staged_ + staged);
    } else {
      BlockAxis axis = blocks_.axes[Along];
      axis.before = -axis.cell(block.ranges[Along].begin);
      for (std::int64_t plane = 0; plane < axis.planes; ++plane) {
        axis.count = block.ranges[Along].size() + (axis.kernel - 1 - plane) / axis.planes * axis.shift;
        const WindowRange inside = axis.windows_inside(plane);
        if (inside.size() == 0) continue;
        box.sides[kBlockAxes - 1 - Along] = {inside.size(), (inside.size() > 1 ? axis.stride : 1) * axis.input_stride,
                                             axis.pitch};
        stage<Along + 1>(block, input + axis.cell(inside.begin, plane) * axis.input_stride, channels, box,
                         staged + plane * axis.plane_pitch + inside.begin * axis.pitch);
      }
    }
  }

  void add_to_totals(std::int64_t windows, std::int64_t filters, bool is_first) {
    for (std::int64_t row = 0; row < filters; ++row) {
      S* const sums = sums_ + row * blocks_.sum_pitch;
      for (std::int64_t at = 0; at < windows; ++at)
        sums[sum_count_ + at] = sums[at] + (is_first ? 0 : sums[sum_count_ + at]);
      bias_[row] = 0;
    }
  }

  void write_sums(const Block& block, std::int64_t result, std::int64_t filters) const {
    Box box;
    for (int along = 0; along < kBlockAxes; ++along) {
      const BlockAxis& axis = blocks_.axes[along];
      box.sides[kBlockAxes - 1 - along] = {block.ranges[along].size(), axis.result_stride, axis.pitch};
    }
    box.sides.back() = {filters, conv_.result.channel, blocks_.sum_pitch};
    box.straighten();
    copy_box(box, conv_.result, result, is_deep() ? sums_ + sum_count_ : sums_, false);
  }

  const Convolution& conv_;
  const Blocks& blocks_;
  std::vector<Term> whole_terms_;
  std::vector<Term> last_terms_;
  std::int64_t panel_count_;
  std::int64_t staged_count_;
  std::int64_t sum_count_;
  Tensor scratch_;
  S* panel_;
  S* staged_;
  S* sums_;  ///< and after them the totals, if it is deep
  S* bias_;
  std::array<std::int64_t, std::size_t{2} * kBlockAxes> borders_{1};
};

/// A task is four filters of one block, and a thread's consecutive tasks share their staging. The last block along the
/// cut axis may be short, so threads share out slices of tasks, each one window thick there.
template <class S>
void convolve_staged(const Convolution& conv) {
  const Blocks blocks(conv, dtype_of<S>, Vec<S>::kLanes);
  const std::int64_t per_block = divide_up(conv.filters, kSweptRows);
  const BlockAxis& axis = blocks.axes[blocks.cut_axis];
  const std::int64_t pieces = divide_up(axis.count, axis.extent);
  const auto task_at = [&](std::int64_t slice) {
    const std::int64_t within = slice % (axis.count * per_block);
    const std::int64_t piece = within / (axis.extent * per_block);
    const std::int64_t thickness = std::min(axis.extent, axis.count - piece * axis.extent);
    return (slice / (axis.count * per_block) * pieces + piece) * per_block +
           within % (axis.extent * per_block) / thickness;
  };
  const std::int64_t task_bytes = blocks.sum_pitch * (conv.channels * conv.taps() + 8) * std::int64_t{sizeof(S)};
  const std::int64_t slices = conv.groups * blocks.count / pieces * axis.count * per_block;
  parallel_for(slices, grain_for(task_bytes) * axis.extent, [&](std::int64_t first_slice, std::int64_t end_slice) {
    StagedWorker<S> worker(conv, blocks);
    for (std::int64_t task = task_at(first_slice), end = task_at(end_slice); task < end;) {
      const std::int64_t number = task / per_block;
      const std::int64_t first = task % per_block;
      const std::int64_t tasks = std::min({end - task, per_block - first, divide_up(blocks.filters, kSweptRows)});
      worker.convolve(number / blocks.count, Block(blocks, number % blocks.count),
                      {first * kSweptRows, std::min((first + tasks) * kSweptRows, conv.filters)});
      task += tasks;
    }
  });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
