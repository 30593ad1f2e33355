// Measuring and rescaling each channel of each sample, in passes of their own.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <opdock/families/dense_channels.hpp>

#include "norm/rows.hpp"
#include "precisions.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Where a channel has fewer adjacent elements, vectors run across the channels.
inline constexpr std::int64_t kShortestChannelRun = 16;

/// A mean and a variance.
using MeanAndVariance = std::complex<double>;

/// A MeanAndVariance for each sample and each run of `together` channels.
template <class T>
Tensor measure_channels(const DenseChannels& dense, std::int64_t together) {
  const Dims shape{dense.samples, dense.outer, dense.channels / together, together * dense.inner};
  Tensor moments = Tensor::allocate({shape[0] * shape[2]}, DType::complex128);
  reduce(Moments<T>::mean_and_variance(),
         Strided{dense.source.raw_data(), dense.source.dtype(), shape, contiguous_strides(shape)}, dim_set({1, 3}),
         Results::of(moments));
  return moments;
}

/// Repeats each of `count` numbers `times` times.
template <class T>
void spread(const T* numbers, std::int64_t count, std::int64_t times, T* to) {
  const OpdockTile from{const_cast<T*>(numbers), 1, 0, to_c(dtype_of<T>)};
  const OpdockTile repeated{to, times, 1, from.dtype};
  copy_tile(&from, &repeated, count, times, 0);
}

/// A list of Rescalings, with each of their parts in an array of its own.
template <class T>
class Rescalings {
  Tensor storage_;

 public:
  T* centres;
  T* scales;
  T* shifts;

  explicit Rescalings(std::int64_t count)
      : storage_(Tensor::allocate({3 * count}, dtype_of<T>)),
        centres(storage_.data<T>()),
        scales(centres + count),
        shifts(scales + count) {}

  Rescaling<T> operator[](std::int64_t index) const { return {centres[index], scales[index], shifts[index]}; }
  void set(std::int64_t index, Rescaling<T> by) const {
    centres[index] = by.centre;
    scales[index] = by.scale;
    shifts[index] = by.shift;
  }
};

inline constexpr std::int64_t kRescalingCost = 3;

/// Each sample's elements go round and round its own `period` entries of `table`.
template <class Stored, class T>
void rescale_by_table(const DenseChannels& dense, const Rescalings<T>& table, std::int64_t period) {
  const auto rescale = [&](const RowBlock<Stored>& whole) {
    for (std::int64_t row = 0; row < whole.rows; ++row) {
      std::int64_t phase = whole.first_column == 0 ? 0 : whole.first_column % period;
      for (std::int64_t first = row * whole.columns, end = first + whole.columns; first < end; phase = 0) {
        const std::int64_t count = std::min(period - phase, end - first);
        const std::int64_t entry = (whole.first_row + row) * period + phase;
        const T* const centres = table.centres + entry;
        const T* const scales = table.scales + entry;
        const T* const shifts = table.shifts + entry;
        map_row(whole.output + first, count, [=, block = whole](std::int64_t index, auto... left) OPDOCK_INLINED {
          block.prefetch(first + index);
          return fma(load(block.input + first + index, left...) - load(centres + index, left...),
                     load(scales + index, left...), load(shifts + index, left...));
        });
        first += count;
      }
    }
  };
  for_each_row_block<Stored>(dense.source, dense.target, dense.outer * dense.channels * dense.inner,
                             LongRows::in_pieces, kRescalingCost, rescale);
}

/// A table with an entry for each element of a position's channels, repeated until each sample has `period`.
template <class T>
Rescalings<T> spread_over_elements(const DenseChannels& dense, const Rescalings<T>& by, std::int64_t period) {
  Rescalings<T> table(dense.samples * period);
  for (std::int64_t sample = 0, entry = 0; sample < dense.samples; ++sample) {
    while (entry < (sample + 1) * period) {
      for (std::int64_t channel = 0; channel < dense.channels; ++channel) {
        const Rescaling<T> own = by[sample * dense.channels + channel];
        for (const std::int64_t end = entry + dense.inner; entry < end; ++entry) table.set(entry, own);
      }
    }
  }
  return table;
}

template <class Stored, class T>
void rescale_long_runs(const DenseChannels& dense, const Rescalings<T>& by) {
  const auto rescale = [&](const RowBlock<Stored>& block) {
    std::int64_t position = block.first_row / dense.channels;
    std::int64_t channel = block.first_row % dense.channels;
    std::int64_t sample = position / dense.outer;
    for (std::int64_t row = 0; row < block.rows; ++row) {
      rescale_run(block, row * block.columns, block.columns, by[sample * dense.channels + channel]);
      if (++channel < dense.channels) continue;
      channel = 0;
      if (++position == (sample + 1) * dense.outer) ++sample;
    }
  };
  for_each_row_block<Stored>(dense.source, dense.target, dense.inner, LongRows::in_pieces, kRescalingCost, rescale);
}

/// `by` has an entry for each channel of each sample. So little is computed that half types are converted in registers.
template <class T>
void rescale_channels(const DenseChannels& dense, const Rescalings<T>& by) {
  constexpr std::int64_t kShortestPeriod = 128;
  visit_dtype<kComputedIn<T>>(dense.target.dtype(), [&]<class Stored>() {
    if (dense.inner >= kShortestChannelRun) return rescale_long_runs<Stored>(dense, by);
    const std::int64_t length = dense.channels * dense.inner;
    const std::int64_t period = length * std::min(dense.outer, divide_up(kShortestPeriod, length));
    if (period == dense.channels) return rescale_by_table<Stored>(dense, by, period);
    rescale_by_table<Stored>(dense, spread_over_elements(dense, by, period), period);
  });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
