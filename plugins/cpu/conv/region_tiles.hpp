// The inner kernel for a region: some of its results stay in registers, across the filters, through all its taps.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "conv/regions.hpp"
#include "conv/tiles.hpp"
#include "gemm/blocks.hpp"
#include "gemm/tiles.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Adjacent cells of the input, and the panel's row for the first of them.
struct CellRun {
  std::int64_t cell;
  std::int64_t weight;
};

/// The weights that are packed next, which in a large model come from main memory. Each run fetches one filter's.
struct FiltersAhead {
  std::intptr_t next = 0;
  std::int64_t filter_step = 0;
  std::int64_t bytes = 0;
  std::int64_t left = 0;

  gemm::Prefetch take(std::int64_t term_bytes) {
    if (left == 0) return {next, 0};
    return {--left == 0 ? next : std::exchange(next, next + filter_step), term_bytes};
  }
};

/// Some channels of a region, times a panel of filters. T is float, double or gemm::Pair.
template <class T>
struct RegionProduct {
  using S = gemm::Sum<T>;

  const S* cells;
  std::span<const CellRun> runs;
  std::int64_t run_length;
  const S* panel;
  std::int64_t panel_stride;
  Matrix<const S> earlier;  ///< the bias, or the sums of earlier channels
  Matrix<S> sums;
  std::int64_t ahead_bytes;  ///< to fetch with each term
};

/// Computes the first `count` of `places`, which are at most `Rows`.
template <class T, int Rows, int Vectors>
[[gnu::noinline]] void sum_region_tile(const RegionProduct<T>& product, const Place* places, std::int64_t count,
                                       FiltersAhead& filters) {
  using S = gemm::Sum<T>;
  constexpr std::int64_t kLanes = Vec<S>::kLanes;
  std::array<Vec<S>, std::size_t{Rows} * Vectors> sums;
  std::array<const S*, Rows> rows;
#pragma GCC unroll 24
  for (Vec<S>& sum : sums) sum = 0;
#pragma GCC unroll 12
  for (int row = 0; row < Rows; ++row)
    rows[row] = pinned(product.cells + places[std::min<std::int64_t>(row, count - 1)].cell);

  const std::int64_t panel_stride = product.panel_stride;
  for (const CellRun& run : product.runs) {
    // Narrower tiles have no register or load to spare.
    constexpr bool kFetches = Vectors == gemm::kTileVectors;
    gemm::Prefetch ahead = kFetches ? filters.take(product.ahead_bytes) : gemm::Prefetch{};
    const S* panel = product.panel + run.weight;
    const std::int64_t end = run.cell + product.run_length;
#pragma GCC unroll 1
    for (std::int64_t cell = run.cell; cell != end; ++cell, panel += panel_stride) {
      asm("" : "+r"(cell));  // GCC would else step a pointer for each row
      std::array<Vec<S>, Vectors> weights;
#pragma GCC unroll 4
      for (int vector = 0; vector < Vectors; ++vector) weights[vector] = load(panel + vector * kLanes);
#pragma GCC unroll 24
      for (int at = 0; at < Rows * Vectors; ++at) {
        gemm::add_products<T>(rows[at / Vectors][cell], weights[at % Vectors], sums[at]);
      }
      if constexpr (kFetches) ahead.advance();
    }
  }

  const Matrix<const S> earlier = product.earlier;
  const Matrix<S> totals = product.sums;
#pragma GCC unroll 12
  for (int row = 0; row < Rows; ++row) {
    if (row == count) break;
    const S* const from = earlier.at(places[row].row, 0);
    S* const to = totals.at(places[row].row, 0);
#pragma GCC unroll 4
    for (int vector = 0; vector < Vectors; ++vector) {
      store(to + vector * kLanes, sums[row * Vectors + vector] + load(from + vector * kLanes));
    }
  }
}

template <class T, int Vectors, int Rows, int Step>
OPDOCK_LANEWISE void sum_fitting_tile(const RegionProduct<T>& product, const Place* places, std::int64_t count,
                                      FiltersAhead& filters) {
  if constexpr (Rows > Step) {
    if (count <= Rows - Step) return sum_fitting_tile<T, Vectors, Rows - Step, Step>(product, places, count, filters);
  }
  sum_region_tile<T, Rows, Vectors>(product, places, count, filters);
}

/// The panel is `vectors` wide. Every size of tile gives an element the same bits.
template <class T, int Vectors = gemm::kTileVectors>
void sum_region(const RegionProduct<T>& product, std::span<const Place> places, std::int64_t vectors,
                FiltersAhead& filters) {
  if constexpr (Vectors > 1) {
    if (vectors < Vectors) return sum_region<T, Vectors - 1>(product, places, vectors, filters);
  }
  constexpr int kNarrowRows = Vectors == 1 ? 10 : 8;
  constexpr int kRows = Vectors == gemm::kTileVectors ? 6 : kNarrowRows;
  constexpr int kStep = std::array{5, 2, 2, 1}[Vectors - 1];
  while (!places.empty()) {
    // The last two tiles share their rows, as a low one would wait for its own sums.
    const std::int64_t left = std::ssize(places);
    const std::int64_t count = left > kRows && left < 2 * kRows ? gemm::round_up(divide_up(left, 2), kStep)
                                                                : std::min<std::int64_t>(left, kRows);
    sum_fitting_tile<T, Vectors, kRows, kStep>(product, places.data(), count, filters);
    places = places.subspan(count);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
