// Convolutions with one filter for each channel, whose vectors run across the channels.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/convolution.hpp>
#include <opdock/parallel.hpp>
#include <span>

#include "conv/boxes.hpp"
#include "conv/terms.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

inline constexpr std::int64_t kMostDepthwiseTaps = 256;

/// Neighbouring windows that have the same taps inside. Channels are adjacent everywhere, and at least a vector.
template <class T>
struct DepthwiseRun {
  std::span<const Term> terms;
  std::int64_t channels;
  const Computed<T>* weights;
  const Computed<T>* bias;
  const T* cells;
  std::int64_t cell_step;
  T* results;
  std::int64_t result_step;
};

template <class T, int Windows, int Vectors>
OPDOCK_LANEWISE void sum_channels(const DepthwiseRun<T>& run, std::int64_t window, std::int64_t channel) {
  using V = Vec<Computed<T>>;
  std::array<V, std::size_t{Windows} * Vectors> sums;
#pragma GCC unroll 12
  for (int index = 0; index < Windows * Vectors; ++index)
    sums[index] = load(run.bias + channel + index % Vectors * V::kLanes);
  const std::int64_t step = run.cell_step;
  const T* const cells = run.cells + window * step + channel;
  const Computed<T>* const weights = run.weights + channel;
  for (const Term term : run.terms) {
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) {
      const V factor = load(weights + term.weight + vector * V::kLanes);
#pragma GCC unroll 6
      for (int each = 0; each < Windows; ++each) {
        V& sum = sums[each * Vectors + vector];
        sum = fma(factor, load(cells + term.cell + each * step + vector * V::kLanes), sum);
      }
    }
  }
  const std::int64_t result_step = run.result_step;
  T* const results = run.results + window * result_step + channel;
#pragma GCC unroll 12
  for (int index = 0; index < Windows * Vectors; ++index) {
    store(results + index / Vectors * result_step + index % Vectors * V::kLanes, sums[index]);
  }
}

/// Computes the windows from `window` on in fours, as far as they go, or singly.
template <class T, int Windows, int Vectors>
[[gnu::noinline]] void sum_windows(const DepthwiseRun<T> run, std::int64_t window, std::int64_t end) {
  constexpr std::int64_t kLanes = Vec<Computed<T>>::kLanes;
  for (; window + Windows <= end; window += Windows) {
    std::int64_t channel = 0;
    for (; channel + Vectors * kLanes <= run.channels; channel += Vectors * kLanes) {
      sum_channels<T, Windows, Vectors>(run, window, channel);
    }
    for (; channel < run.channels; channel += kLanes) {
      sum_channels<T, Windows, 1>(run, window, std::min(channel, run.channels - kLanes));
    }
  }
}

/// The weights tap by tap, and then the bias, each as a row of adjacent channels.
template <class S>
class DepthwiseFilters {
 public:
  explicit DepthwiseFilters(const Convolution& conv)
      : pitch_(divide_up(conv.groups, Vec<S>::kLanes) * Vec<S>::kLanes),
        taps_(conv.taps()),
        memory_(Tensor::allocate({taps_ + 1, pitch_}, dtype_of<S>)),
        data_(memory_.data<S>()) {
    std::fill_n(data_, memory_.numel(), S{0});
    Box box{{{{conv.groups, conv.weight.group, 1}}}};
    box.set_axes(conv.window, &WindowAxis::kernel, conv.weight, pitch_);
    copy_box(box, conv.weight, 0, data_, true);
    if (conv.bias != nullptr) copy_run(bias_from(conv, 0), run_at(bias()), conv.groups);
  }

  std::int64_t pitch() const { return pitch_; }
  const S* weights() const { return data_; }
  const S* bias() const { return data_ + taps_ * pitch_; }

  bool has_finite_weights() const { return are_finite(data_, taps_ * pitch_); }

 private:
  std::int64_t pitch_;
  std::int64_t taps_;
  Tensor memory_;
  S* data_;
};

/// The terms of the window at `place` that are not on padding. Rows of weights are `pitch` apart.
OPDOCK_LANEWISE std::span<const Term> terms_inside(const Convolution& conv,
                                                   std::array<std::int64_t, kMaxWindowRank> place, std::int64_t pitch,
                                                   std::span<Term> room) {
  const auto& [deep, down, across] = conv.window.axes;
  const auto [z, y, x] = place;
  const std::array<std::int64_t, kMaxWindowRank>& strides = conv.input.cells;
  const WindowRange layers = deep.taps_inside(z);
  const WindowRange lines = down.taps_inside(y);
  const WindowRange taps = across.taps_inside(x);
  std::size_t count = 0;
  for (std::int64_t layer = layers.begin; layer < layers.end; ++layer) {
    for (std::int64_t line = lines.begin; line < lines.end; ++line) {
      for (std::int64_t tap = taps.begin; tap < taps.end; ++tap) {
        room[count++] = {
            ((layer * down.kernel + line) * across.kernel + tap) * pitch,
            deep.cell(z, layer) * strides[0] + down.cell(y, line) * strides[1] + across.cell(x, tap) * strides[2]};
      }
    }
  }
  return room.first(count);
}

/// Computes some rows of results, numbered through the batch, leaving out the taps on padding. The `groups` channels of
/// `conv` are those of `filters` from `channel` on.
template <class T>
[[gnu::noinline]] void convolve_rows(const Convolution& conv, const DepthwiseFilters<Computed<T>>& filters,
                                     std::int64_t channel, WindowRange rows) {
  const auto& [deep, down, across] = conv.window.axes;
  const std::int64_t whole_begin = across.windows_inside(0).begin;
  const std::int64_t whole_end = across.windows_inside(across.kernel - 1).end;
  std::array<Term, kMostDepthwiseTaps> terms;
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const std::int64_t y = row % down.count;
    const std::int64_t z = row / down.count % deep.count;
    const std::int64_t image = row / down.count / deep.count;
    for (std::int64_t x = 0, end = 0; x < across.count; x = end) {
      end = x == whole_begin ? std::max(whole_end, x + 1) : x + 1;
      const auto& to = conv.result.cells;
      const DepthwiseRun<T> run{
          .terms = terms_inside(conv, {z, y, x}, filters.pitch(), terms),
          .channels = conv.groups,
          .weights = filters.weights() + channel,
          .bias = filters.bias() + channel,
          .cells = static_cast<const T*>(conv.input.data) + image * conv.input.outer,
          .cell_step = end - x > 1 ? across.stride * conv.input.cells[2] : 0,
          .results = static_cast<T*>(conv.result.data) + image * conv.result.outer + z * to[0] + y * to[1] + x * to[2],
          .result_step = to[2]};
      const std::int64_t fours = (end - x) / 4 * 4;
      if (fours > 0) sum_windows<T, 4, 2>(run, 0, fours);
      if (fours < end - x) sum_windows<T, 1, 4>(run, fours, end - x);
    }
  }
}

/// For images whose channels are adjacent.
template <class T>
void convolve_depthwise(const Convolution& conv, const DepthwiseFilters<Computed<T>>& filters) {
  const auto& [deep, down, across] = conv.window.axes;
  parallel_for(conv.batch * deep.count * down.count, grain_for(across.count * conv.groups * conv.taps() * 4),
               [&](std::int64_t begin, std::int64_t end) { convolve_rows<T>(conv, filters, 0, {begin, end}); });
}

/// For small images in any other layout, which are turned round some channels at a time.
template <class S>
void convolve_depthwise_turned(const Convolution& conv, const DepthwiseFilters<S>& filters) {
  constexpr std::int64_t kTurnedCells = 4096;
  constexpr std::int64_t kUnit = 4 * Vec<S>::kLanes;
  const std::int64_t cells = conv.window.total(&WindowAxis::size);
  const std::int64_t windows = conv.window.total(&WindowAxis::count);
  const std::int64_t width = std::min(std::max<std::int64_t>(kTurnedCells / (cells * kUnit), 1) * kUnit, conv.groups);
  const std::int64_t pieces = divide_up(conv.groups, width);
  const std::int64_t pitch = divide_up(width, Vec<S>::kLanes) * Vec<S>::kLanes;

  const auto box_of = [&](const Grids& images, std::int64_t WindowAxis::* size, std::int64_t channels) {
    Box box{{{{channels, images.group, 1}}}};
    box.set_axes(conv.window, size, images, pitch);
    return box;
  };
  const auto& [deep, down, across] = conv.window.axes;
  parallel_for(conv.batch * pieces, grain_for(windows * width * conv.taps() * 4),
               [&](std::int64_t task, std::int64_t end) {
                 const Tensor scratch = Tensor::allocate({cells + windows, pitch}, dtype_of<S>);
                 S* const inputs = scratch.data<S>();
                 S* const results = inputs + cells * pitch;
                 Convolution piece = conv;
                 piece.input.data = inputs;
                 piece.input.cells = {down.size * across.size * pitch, across.size * pitch, pitch};
                 piece.result.data = results;
                 piece.result.cells = {down.count * across.count * pitch, across.count * pitch, pitch};
                 for (; task < end; ++task) {
                   const std::int64_t image = task / pieces;
                   const std::int64_t first = task % pieces * width;
                   const std::int64_t channels = std::min(width, conv.groups - first);
                   piece.groups = divide_up(channels, Vec<S>::kLanes) * Vec<S>::kLanes;
                   if (channels < piece.groups) std::fill_n(inputs, cells * pitch, S{0});
                   const Box in = box_of(conv.input, &WindowAxis::size, channels);
                   const Box out = box_of(conv.result, &WindowAxis::count, channels);
                   copy_box(in, conv.input, image * conv.input.outer + first * conv.input.group, inputs, true);
                   convolve_rows<S>(piece, filters, first, {0, deep.count * down.count});
                   copy_box(out, conv.result, image * conv.result.outer + first * conv.result.group, results, false);
                 }
               });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
