// One tap of a convolution as a matrix product over listed windows, in register tiles.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "conv/tiles.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Adds some channels of one tap to the sums of a panel of filters.
template <class S>
struct TapProduct {
  const S* cells;
  const std::int64_t* corners;  ///< by window, its offset from `cells`
  std::int64_t channels;
  const S* panel;
  std::int64_t panel_stride;
  S* sums;  ///< a row for each window
  std::int64_t sums_stride;
};

/// Meanwhile it prefetches a cache line from `ahead` on for every eight vectors of weights.
template <class S, int Rows, int Vectors>
OPDOCK_LANEWISE void add_tap_tile(const TapProduct<S>& product, const std::uint16_t* windows, const std::byte* ahead) {
  constexpr std::int64_t kLanes = Vec<S>::kLanes;
  std::array<Vec<S>, std::size_t{Vectors} * Rows> sums;
  std::array<const S*, Rows> rows;
#pragma GCC unroll 24
  for (Vec<S>& sum : sums) sum = 0;
#pragma GCC unroll 6
  for (int row = 0; row < Rows; ++row) rows[row] = pinned(product.cells + product.corners[windows[row]]);
  const S* panel = product.panel;
  const std::int64_t panel_stride = product.panel_stride;
  const auto add_channel = [&](std::int64_t channel) OPDOCK_INLINED {
    std::array<Vec<S>, Vectors> weights;
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) weights[vector] = load(panel + vector * kLanes);
    panel = pinned(panel + panel_stride);
#pragma GCC unroll 24
    for (int at = 0; at < Rows * Vectors; ++at) {
      sums[at] = fma(Vec<S>(rows[at / Vectors][channel]), weights[at % Vectors], sums[at]);
    }
  };
  const std::int64_t channels = product.channels;
  std::int64_t channel = 0;
  constexpr int kUnrolled = 8 / Vectors;  // With more, GCC keeps a sum on the stack.
  for (; channel + kUnrolled <= channels; channel += kUnrolled, ahead += kCacheLineBytes) {
    __builtin_prefetch(ahead, 0, 2);
#pragma GCC unroll 4
    for (int each = 0; each < kUnrolled; ++each) add_channel(channel + each);
  }
#pragma GCC unroll 1
  for (; channel < channels; ++channel) add_channel(channel);
  S* const all = product.sums;
  const std::int64_t sums_stride = product.sums_stride;
#pragma GCC unroll 6
  for (int row = 0; row < Rows; ++row) {
    S* to = all + windows[row] * sums_stride;
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector, to += kLanes) store(to, load(to) + sums[row * Vectors + vector]);
  }
}

/// Walks the weights that are needed next, which in a large model come from main memory, a stretch for each tile.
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
template <class S, int Vectors>
[[gnu::noinline]] void add_tap(const TapProduct<S> product, std::span<const std::uint16_t> windows,
                               WeightsAhead& ahead) {
  const std::int64_t stretch = product.channels * Vectors / 8 * kCacheLineBytes;
  const std::uint16_t* next = windows.data();
  std::int64_t left = std::ssize(windows);
  for (; left == 6 || (left >= 10 && left != 13); left -= 6, next += 6)
    add_tap_tile<S, 6, Vectors>(product, next, ahead.next(stretch));
  if (left % 4 == 1) {
    add_tap_tile<S, 5, Vectors>(product, next, ahead.next(stretch));
    left -= 5;
    next += 5;
  }
  for (; left > 0; left -= 4, next += 4) add_tap_tile<S, 4, Vectors>(product, next, ahead.next(stretch));
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
