// One tap's product over just the inputs that are not zero, of which a relu leaves half or fewer. With finite weights,
// the terms left out add nothing, so it gives the sums of `add_tap`.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "conv/tap_products.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The channels of one product: a word has a bit for each, and their weights fit the first-level cache.
inline constexpr std::int64_t kWordChannels = 64;
inline constexpr int kMostPanelVectors = 8;

/// A bit for each of up to 64 channels that is not zero. NaN is not zero.
OPDOCK_LANEWISE std::uint64_t nonzeros_of(const float* cells, std::int64_t channels) {
  std::uint64_t bits = 0;
  const auto mark = [&](std::int64_t at, auto... left) OPDOCK_INLINED {
    bits |= hn::BitsFromMask(TagOf<float>(), (load(cells + at, left...) != 0).raw) << at;
  };
  if (channels < kWordChannels) {
    for_each_vector<float>(channels, mark);
    return bits;
  }
#pragma GCC unroll 16
  for (std::int64_t at = 0; at < kWordChannels; at += Vec<float>::kLanes) mark(at);
  return bits;
}

/// Each multiplication loads its weight, and a narrow panel waits for its sums. So it pays only below a share of
/// inputs that are not zero, which a sample of the windows tells.
inline bool is_sparse_enough(const TapProduct<float>& product, std::span<const std::uint16_t> windows) {
  constexpr std::array<std::int64_t, kMostPanelVectors / 2> kPercent{20, 55, 65, 72};
  std::int64_t nonzeros = 0;
  std::int64_t seen = 0;
  for (std::size_t at = 0; at < windows.size(); at += windows.size() / 8 + 1, seen += product.channels) {
    nonzeros += std::popcount(nonzeros_of(product.cells + product.corners[windows[at]], product.channels));
  }
  return 100 * nonzeros < kPercent[product.panel_stride / (2 * Vec<float>::kLanes) - 1] * seen;
}

/// The rows of the panel and of the sums are `Vectors` long. Meanwhile it prefetches as many weights from `ahead` on.
template <int Vectors>
[[gnu::noinline]] void add_nonzeros(const TapProduct<float> product, std::span<const std::uint16_t> windows,
                                    const std::byte* ahead) {
  constexpr std::int64_t kLanes = Vec<float>::kLanes;
  const std::int64_t lines =
      divide_up(product.channels * Vectors * kVectorBytes / kCacheLineBytes, std::ssize(windows));
  const auto cells_of = [&](std::size_t at) OPDOCK_INLINED {
    return product.cells + product.corners[windows[std::min(at, windows.size() - 1)]];
  };
  std::uint64_t next = nonzeros_of(cells_of(0), product.channels);
  for (std::size_t at = 0; at < windows.size(); ++at) {
    for (std::int64_t line = 0; line < lines; ++line, ahead += kCacheLineBytes) __builtin_prefetch(ahead, 0, 2);
    const float* const later = cells_of(at + 3);
#pragma GCC unroll 4
    for (std::int64_t channel = 0; channel < kWordChannels; channel += 16) __builtin_prefetch(later + channel);
    // Found a window ahead, so that the end of the next loop is known early.
    const std::uint64_t nonzeros = std::exchange(next, nonzeros_of(cells_of(at + 1), product.channels));
    const float* const cells = cells_of(at);
    std::array<Vec<float>, Vectors> sums;
#pragma GCC unroll 8
    for (Vec<float>& sum : sums) sum = 0;
    for (std::uint64_t left = nonzeros; left != 0; left &= left - 1) {
      const std::int64_t channel = std::countr_zero(left);
      const Vec<float> cell = cells[channel];
      const float* const weights = pinned(product.panel + channel * Vectors * kLanes);
#pragma GCC unroll 8
      for (int vector = 0; vector < Vectors; ++vector) {
        sums[vector] = fma(cell, load(weights + vector * kLanes), sums[vector]);
      }
    }
    float* to = product.sums + windows[at] * (Vectors * kLanes);
#pragma GCC unroll 8
    for (int vector = 0; vector < Vectors; ++vector, to += kLanes) store(to, load(to) + sums[vector]);
  }
}

/// Adds the product by the faster method. The panel has 2, 4, 6 or 8 vectors, and the next one follows it.
inline void add_packed_tap(TapProduct<float> product, std::span<const std::uint16_t> windows) {
  constexpr std::int64_t kLanes = Vec<float>::kLanes;
  constexpr int kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
  const std::int64_t width = product.panel_stride;
  const auto* const next = reinterpret_cast<const std::byte*>(product.panel + product.channels * width);
  if (is_sparse_enough(product, windows)) {
    constexpr std::array kByWidth{add_nonzeros<2>, add_nonzeros<4>, add_nonzeros<6>, add_nonzeros<8>};
    kByWidth[width / (2 * kLanes) - 1](product, windows, next);
    return;
  }
  WeightsAhead ahead{next, 0, product.channels * width * std::int64_t{sizeof(float)}, 1};
  for (std::int64_t left = width; left >= kTileVectors * kLanes; left -= kTileVectors * kLanes) {
    add_tap<float, kTileVectors>(product, windows, ahead);
    product.panel += kTileVectors * kLanes;
    product.sums += kTileVectors * kLanes;
  }
  if (width % (kTileVectors * kLanes) != 0) add_tap<float, 2>(product, windows, ahead);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
