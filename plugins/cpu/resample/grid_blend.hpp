// The second step of `grid_sample`: for each point, the weighted sum of its taps in every channel.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "resample/grid_taps.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::resample {

/// Pictures with few channels are read this many bytes at a time, past the last channel if need be.
inline constexpr std::int64_t kShortVectorBytes = 16;

/// A point's results are `channels` adjacent elements. Fewer than Tag's lanes spill over into the next point's.
template <int Taps, class Tag, bool IsOneVector, class T>
[[gnu::noinline]] void blend_adjacent_channels(const TapRow<T>* rows, std::int64_t count, std::int64_t channels,
                                               T* to) {
  const Tag tag;
  constexpr std::int64_t kLanes = hn::MaxLanes(tag);
  const std::int64_t last = IsOneVector ? 0 : channels - kLanes;
  for (std::int64_t point = 0; point < count; ++point, to += channels) {
    std::array<const T*, Taps> sources;
    std::array<hn::Vec<Tag>, Taps> weights;
#pragma GCC unroll 16
    for (int tap = 0; tap < Taps; ++tap) {
      sources[tap] = reinterpret_cast<const T*>(rows[tap].addresses[point]);  // NOLINT(performance-no-int-to-ptr)
      weights[tap] = hn::Set(tag, rows[tap].weights[point]);
    }
    const auto blend = [&](std::int64_t channel) OPDOCK_INLINED {
      auto sum = hn::Mul(hn::LoadU(tag, sources[0] + channel), weights[0]);
#pragma GCC unroll 16
      for (int tap = 1; tap < Taps; ++tap) sum = hn::MulAdd(hn::LoadU(tag, sources[tap] + channel), weights[tap], sum);
      hn::StoreU(sum, tag, to + channel);
    };
    for (std::int64_t channel = 0; channel < last; channel += kLanes) blend(channel);
    blend(last);
  }
}

template <int Taps, class T>
void blend_channels(const TapRow<T>* rows, std::int64_t count, std::int64_t channels, T* to) {
  using Short = hn::CappedTag<T, kShortVectorBytes / sizeof(T)>;
  if (channels * std::int64_t{sizeof(T)} <= kShortVectorBytes)
    return blend_adjacent_channels<Taps, Short, true>(rows, count, channels, to);
  if (channels < Vec<T>::kLanes) return blend_adjacent_channels<Taps, Short, false>(rows, count, channels, to);
  blend_adjacent_channels<Taps, TagOf<T>, false>(rows, count, channels, to);
}

/// Likewise where the picture's channels are `stride` apart.
template <class T>
void blend_strided_channels(const TapRow<T>* rows, int taps, std::int64_t count, std::int64_t channels,
                            std::int64_t stride, std::uintptr_t zeros, T* to) {
  std::fill_n(to, count * channels, T{0});
  for (std::int64_t point = 0; point < count; ++point, to += channels) {
    for (const TapRow<T>* row = rows; row < rows + taps; ++row) {
      if (row->addresses[point] == zeros) continue;
      const T* const source = reinterpret_cast<const T*>(row->addresses[point]);  // NOLINT(performance-no-int-to-ptr)
      const T weight = row->weights[point];
      for (std::int64_t channel = 0; channel < channels; ++channel) to[channel] += source[channel * stride] * weight;
    }
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::resample
