// A convolution in a plan: tap by tap over packed weights, leaving out padding and zeros, and then its epilogue.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/channels_last.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/fusers/epilogue.hpp>
#include <optional>
#include <thread>
#include <vector>

#include "conv/packed_filters.hpp"
#include "conv/tap_lists.hpp"
#include "task_shares.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

class PlannedConvolution {
 public:
  /// Fills in `claim`, whose one node is the convolution. Weights that are not `packed` are packed by each replay.
  PlannedConvolution(const FusionGraph& graph, Claim& claim, const args::convolution& args, Tensor packed)
      : conv_(args, graph.result(claim.nodes.front())),
        packed_(std::move(packed)),
        input_read_(fusing::add_read(claim, args.input)),
        epilogue_(graph, claim, graph.result(claim.nodes.front()), 1) {
    constexpr std::int64_t kBytes = sizeof(float);
    if (args.bias) bias_read_ = fusing::add_read(claim, *args.bias);
    if (packed_.defined()) {
      claim.state_bytes += packed_.numel() * kBytes;
    } else {
      weight_read_ = fusing::add_read(claim, args.weight);
      packed_at_ = fusing::add_scratch(claim, FilterPanel::elements_of_all(conv_) * kBytes);
      claim.may_decline = true;
    }
    if (!is_channels_last(args.input)) turned_at_ = fusing::add_scratch(claim, args.input.numel() * kBytes);

    const Dims strides = channels_last_strides(args.input.shape());
    conv_.input = {nullptr, DType::float32, conv_.channels, strides[0], 1, window_strides(strides, conv_.window.rank)};
    list_blocks();
    // The thread count may rise after the capture.
    const std::int64_t threads = std::max<std::int64_t>(num_threads(), std::thread::hardware_concurrency());
    workers_ = std::min({tasks(), threads, divide_up(static_cast<std::int64_t>(conv_.multiplications()), 1 << 19)});
    sums_per_worker_ = (blocks_.front().windows().size() + conv_.taps()) * FilterPanel(conv_, 0).width;
    sums_at_ = fusing::add_scratch(claim, workers_ * sums_per_worker_ * kBytes);
    shares_at_ = fusing::add_scratch(claim, workers_ * std::int64_t{sizeof(TaskShare)});
  }

  Outcome operator()(const FusedCall& call) const {
    float* const weights = packed_.defined() ? packed_.data<float>() : fusing::scratch_at<float>(call, packed_at_);
    if (!packed_.defined() && !pack_filters(conv_, call.reads[weight_read_], weights)) return Outcome::declined;
    const float* const input = turned_input(call);
    epilogue_.prepare(call);

    const std::span shares(fusing::scratch_at<TaskShare>(call, shares_at_),
                           std::min<std::int64_t>(workers_, num_threads()));
    share_tasks(tasks(), shares, [&](std::int64_t worker, std::int64_t task) {
      const FilterPanel panel(conv_, task / std::ssize(blocks_));
      convolve(call, input, blocks_[task % std::ssize(blocks_)], panel, weights + panel.offset,
               fusing::scratch_at<float>(call, sums_at_) + worker * sums_per_worker_);
    });
    return Outcome::done;
  }

 private:
  static constexpr std::int64_t kMostBlockWindows = 200;
  /// Fewer would not repay bringing a product's weights into the cache.
  static constexpr std::int64_t kLeastBlockWindows = 48;

  std::int64_t tasks() const { return std::ssize(blocks_) * FilterPanel::count(conv_); }

  void list_blocks() {
    const std::int64_t windows = conv_.batch * conv_.window.total(&WindowAxis::count);
    std::int64_t blocks = divide_up(windows, kMostBlockWindows);
    while (blocks * FilterPanel::count(conv_) % num_threads() != 0 && windows / (blocks + 1) >= kLeastBlockWindows) {
      ++blocks;
    }
    const std::int64_t size = divide_up(windows, blocks);
    for (std::int64_t first = 0; first < windows; first += size) {
      blocks_.emplace_back(conv_, WindowRange{first, std::min(first + size, windows)});
    }
  }

  /// The input in channels-last.
  const float* turned_input(const FusedCall& call) const {
    constexpr std::int64_t kChannels = 32;
    const Tensor& input = call.reads[input_read_];
    if (!turned_at_) return static_cast<const float*>(input.raw_data());
    auto* const turned = fusing::scratch_at<float>(call, *turned_at_);
    const Grids images = Grids::of_images(input, conv_.window.rank, conv_.channels);
    const std::int64_t channels = input.size(1);
    const std::int64_t parts = divide_up(channels, kChannels);
    const std::int64_t grain = grain_for(conv_.input.outer / parts * 16);
    parallel_for(conv_.batch * parts, grain, [&](std::int64_t task, std::int64_t end) {
      for (; task < end; ++task) {
        const std::int64_t first = task % parts * kChannels;
        Box box{{{{std::min(kChannels, channels - first), images.channel, 1}}}};
        box.set_axes(conv_.window, &WindowAxis::size, images, channels);
        copy_box(box, images, task / parts * images.outer + first * images.channel,
                 turned + task / parts * conv_.input.outer + first, true);
      }
    });
    return turned;
  }

  void convolve(const FusedCall& call, const float* input, const TapLists& lists, const FilterPanel& panel,
                const float* weights, float* sums) const {
    const std::int64_t first_filter = panel.group * conv_.filters + panel.first;
    const std::int64_t windows = lists.windows().size();
    std::array<float, FilterPanel::kMostWidth> bias{};
    for (std::int64_t filter = 0; bias_read_ && filter < panel.filters; ++filter) {
      bias[filter] =
          static_cast<const float*>(call.reads[*bias_read_].raw_data())[(first_filter + filter) * conv_.bias_stride];
    }
    for (float* row = sums; row < sums + (windows + conv_.taps()) * panel.width; row += panel.width) {
      for_each_vector<float>(panel.width,
                             [&](std::int64_t at, auto...) OPDOCK_INLINED { store(row + at, load(&bias[at])); });
    }

    for (std::int64_t channel = 0; channel < conv_.channels; channel += kWordChannels) {
      const std::int64_t channels = std::min(kWordChannels, conv_.channels - channel);
      for (std::int64_t tap = 0; tap < conv_.taps(); ++tap, weights += channels * panel.width) {
        const TapProduct<float> product{.cells = input + lists.offset_of(tap) + panel.group * conv_.channels + channel,
                                        .corners = lists.corners(),
                                        .channels = channels,
                                        .panel = weights,
                                        .panel_stride = panel.width,
                                        .sums = sums,
                                        .sums_stride = panel.width};
        add_packed_tap(product, lists.windows_of(tap));
      }
    }
    epilogue_.finish(call, sums, panel.width, {lists.windows().begin, first_filter, windows, panel.filters});
  }

  Convolution conv_;  ///< for its sizes, and the strides of the turned input
  Tensor packed_;
  std::size_t input_read_;
  fusing::Epilogue<float> epilogue_;
  std::size_t weight_read_ = 0;
  std::optional<std::size_t> bias_read_;
  std::vector<TapLists> blocks_;
  std::int64_t workers_ = 0;
  std::int64_t sums_per_worker_ = 0;
  // Offsets in the scratch memory
  std::optional<std::int64_t> turned_at_;
  std::int64_t packed_at_ = 0;
  std::int64_t sums_at_ = 0;
  std::int64_t shares_at_ = 0;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
