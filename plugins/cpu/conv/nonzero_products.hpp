// One tap's product over just the inputs that are not zero, of which a relu leaves half or fewer. With finite weights,
// the terms left out add nothing, so it gives the sums of `add_tap`.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <opdock/parallel.hpp>
#include <span>

#include "conv/tap_products.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The channels of one product: a word has a bit for each, and their weights fit the first-level cache.
inline constexpr std::int64_t kWordChannels = 64;
inline constexpr int kMostPanelVectors = 8;

/// With room to read a whole word at the last element.
constexpr std::int64_t bytes_to_mark(std::int64_t count) { return (divide_up(count, 64) + 1) * 8; }

/// Sets a bit for each element that is not zero. NaN is not zero.
inline void mark_nonzeros(const float* values, std::int64_t count, std::uint64_t* marks) {
  constexpr std::int64_t kLanes = Vec<float>::kLanes;
  const auto bits_of = [](Vec<float> some) OPDOCK_INLINED { return hn::BitsFromMask(TagOf<float>(), (some != 0).raw); };
  parallel_for(count / 64, grain_for(256), [=](std::int64_t word, std::int64_t end) {
    for (; word < end; ++word) {
      std::uint64_t bits = 0;
#pragma GCC unroll 16
      for (std::int64_t at = 0; at < 64; at += kLanes) bits |= bits_of(load(values + word * 64 + at)) << at;
      marks[word] = bits;
    }
  });
  std::memset(marks + count / 64, 0, bytes_to_mark(count % 64));
  for (std::int64_t at = count / 64 * 64; at < count; ++at) {
    marks[at / 64] |= std::uint64_t{values[at] != 0} << (at % 64);
  }
}

/// The marks of a product's channels, in each window. Every offset in the input is a multiple of 8.
class NonzeroChannels {
 public:
  /// `first` is the offset of `product.cells` in the input.
  NonzeroChannels(const TapProduct<float>& product, const std::uint64_t* marks, std::int64_t first)
      : bytes_(reinterpret_cast<const std::byte*>(marks) + first / 8),
        all_(~std::uint64_t{0} >> (kWordChannels - product.channels)) {}

  std::uint64_t at(std::int64_t corner) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes_ + (corner >> 3), sizeof(bits));
    return bits & all_;
  }

 private:
  const std::byte* bytes_;
  std::uint64_t all_;
};

/// Each multiplication loads its weight, and a narrow panel waits for its sums. So it pays only below a share of
/// inputs that are not zero, which a sample of the windows tells.
inline bool is_sparse_enough(const TapProduct<float>& product, std::span<const std::uint16_t> windows,
                             NonzeroChannels nonzero) {
  constexpr std::array<std::int64_t, kMostPanelVectors / 2> kPercent{20, 55, 65, 72};
  std::int64_t marked = 0;
  std::int64_t seen = 0;
  for (std::size_t at = 0; at < windows.size(); at += 5, seen += product.channels) {
    marked += std::popcount(nonzero.at(product.corners[windows[at]]));
  }
  return 100 * marked < kPercent[product.panel_stride / (2 * Vec<float>::kLanes) - 1] * seen;
}

/// The rows of the panel and of the sums are `Vectors` long. Meanwhile it prefetches as many weights from `ahead` on.
template <int Vectors>
[[gnu::noinline]] void add_nonzeros(const TapProduct<float> product, std::span<const std::uint16_t> windows,
                                    const NonzeroChannels nonzero, const std::byte* ahead) {
  constexpr std::int64_t kLanes = Vec<float>::kLanes;
  const std::int64_t lines =
      divide_up(product.channels * Vectors * kVectorBytes / kCacheLineBytes, std::ssize(windows));
  for (const std::uint16_t window : windows) {
    for (std::int64_t line = 0; line < lines; ++line, ahead += kCacheLineBytes) __builtin_prefetch(ahead, 0, 2);
    const std::int64_t corner = product.corners[window];
    const float* const cells = product.cells + corner;
    std::array<Vec<float>, Vectors> sums;
#pragma GCC unroll 8
    for (Vec<float>& sum : sums) sum = 0;
    for (std::uint64_t left = nonzero.at(corner); left != 0; left &= left - 1) {
      const std::int64_t channel = std::countr_zero(left);
      const Vec<float> cell = cells[channel];
      const float* const weights = pinned(product.panel + channel * Vectors * kLanes);
#pragma GCC unroll 8
      for (int vector = 0; vector < Vectors; ++vector) {
        sums[vector] = fma(cell, load(weights + vector * kLanes), sums[vector]);
      }
    }
    float* to = product.sums + window * (Vectors * kLanes);
#pragma GCC unroll 8
    for (int vector = 0; vector < Vectors; ++vector, to += kLanes) store(to, load(to) + sums[vector]);
  }
}

/// Adds the product by the faster method. The panel has 2, 4, 6 or 8 vectors, and the next one follows it.
inline void add_packed_tap(TapProduct<float> product, std::span<const std::uint16_t> windows, NonzeroChannels nonzero) {
  constexpr std::int64_t kLanes = Vec<float>::kLanes;
  constexpr int kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
  const std::int64_t width = product.panel_stride;
  const auto* const next = reinterpret_cast<const std::byte*>(product.panel + product.channels * width);
  if (is_sparse_enough(product, windows, nonzero)) {
    constexpr std::array kByWidth{add_nonzeros<2>, add_nonzeros<4>, add_nonzeros<6>, add_nonzeros<8>};
    return kByWidth[width / (2 * kLanes) - 1](product, windows, nonzero, next);
  }
  WeightsAhead ahead{next, 0, product.channels * width * std::int64_t{sizeof(float)}, 1};
  for (std::int64_t left = width; left > 0; left -= kTileVectors * kLanes) {
    if (left < kTileVectors * kLanes) return add_tap<float, 2>(product, windows, ahead);
    add_tap<float, kTileVectors>(product, windows, ahead);
    product.panel += kTileVectors * kLanes;
    product.sums += kTileVectors * kLanes;
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
