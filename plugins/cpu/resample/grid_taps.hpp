// The first step of `grid_sample`: from a block of points to the address and the weight of each of their taps.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <opdock/families/grid_sampling.hpp>

#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::resample {

inline constexpr std::int64_t kBlockPoints = 128;

/// The coordinates of a block of points, x first. Each row is set up to a whole number of vectors.
using Points = std::array<std::array<double, kBlockPoints>, 3>;

/// One of the batch, as the taps see it.
struct Picture {
  std::uintptr_t start;
  std::uintptr_t zeros;               ///< what a tap outside reads
  std::array<std::int64_t, 3> steps;  ///< in bytes, x first
};

template <class T>
struct TapRow {
  std::array<std::uintptr_t, kBlockPoints> addresses;
  std::array<T, kBlockPoints> weights;
};

constexpr int count_taps(int rank, int count) {
  return rank == 0 ? 1 : count * count_taps(rank - 1, count);
}  // NOLINT(misc-no-recursion)

/// The taps of one axis for a block of points. An offset is in bytes, and is NaN for a tap outside.
template <int Count>
struct AxisTaps {
  std::array<std::array<double, kBlockPoints>, Count> offsets;
  std::array<std::array<double, kBlockPoints>, Count> weights;
};

template <int Count>
[[gnu::noinline, gnu::flatten]] void find_axis_taps(const grid::Axis axis, const double* coordinates,
                                                    std::int64_t count, std::int64_t step, AxisTaps<Count>& taps) {
  using Doubles = Vec<double>;
  for (std::int64_t at = 0; at < count; at += Doubles::kLanes) {
    axis.for_each_tap<Count>(
        load(coordinates + at), [&](int tap, Doubles position, Mask<double> inside, Doubles weight) {
          store(&taps.offsets[tap][at], (position * step) | Doubles(hn::VecFromMask(Doubles::Tag(), (~inside).raw)));
          store(&taps.weights[tap][at], weight);
        });
  }
}

template <class T, int Rank, int Count>
void find_taps(const std::array<grid::Axis, 3>& axes, const Points& points, std::int64_t count, const Picture& picture,
               TapRow<T>* rows) {
  using Doubles = Vec<double>;
  using Words = Vec<std::uint64_t>;
  // Added to a whole number, this leaves that in the low bits.
  constexpr double kShifter = 0x1.8p52;
  std::array<AxisTaps<Count>, Rank> by_axis;
  for (int axis = 0; axis < Rank; ++axis) {
    find_axis_taps(axes[axis], points[axis].data(), count, picture.steps[axis], by_axis[axis]);
  }
  const Words start = picture.start - std::bit_cast<std::uint64_t>(kShifter);
  const Words zeros = picture.zeros;
  for (int tap = 0; tap < count_taps(Rank, Count); ++tap) {
    for (std::int64_t at = 0; at < count; at += Doubles::kLanes) {
      Doubles offset = kShifter;
      Doubles weight = 1;
#pragma GCC unroll 3
      for (int axis = 0; axis < Rank; ++axis) {
        const int own = tap / count_taps(axis, Count) % Count;
        offset += load(&by_axis[axis].offsets[own][at]);
        weight *= load(&by_axis[axis].weights[own][at]);
      }
      const Mask<std::uint64_t> outside{hn::RebindMask(Words::Tag(), isnan(offset).raw)};
      store(&rows[tap].addresses[at], where(outside, zeros, start + Words(hn::BitCast(Words::Tag(), offset.raw))));
      if constexpr (std::is_same_v<T, double>) {
        store(&rows[tap].weights[at], weight);
      } else {
        const hn::Rebind<float, Doubles::Tag> floats;
        hn::StoreU(hn::DemoteTo(floats, weight.raw), floats, &rows[tap].weights[at]);
      }
    }
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::resample
