// The inner kernel of a convolution: weights, read where they lie, scale runs of staged cells into registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/window.hpp>
#include <span>

#include "conv/terms.hpp"
#include "gemm/dots.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Sums some terms for some filters, which are its rows, and for adjacent windows.
template <class S>
struct Sweep {
  Run run{};
  const S* cells;
  S* panel;  ///< room for one tile's cells
  std::int64_t windows;
  std::int64_t rows;
  const S* weights;
  std::int64_t weight_stride;
  std::int64_t next_weights = 0;  ///< how far on the next sweep's lie, to prefetch them
  const S* bias;                  ///< one for each row; added unless there are `earlier` sums
  const S* earlier = nullptr;
  std::int64_t earlier_stride;
  S* sums;
  std::int64_t sum_stride;
  std::int64_t sum_room;  ///< the elements of a row that may be written
};

inline constexpr int kSweptRows = 4;
template <int Rows>
inline constexpr int kSweptVectors = Rows == kSweptRows && HWY_REGISTERS < 32 ? 3 : std::max(8 / Rows, 4);

/// Keeps a pointer in a register of its own. The compiler would else work it out again for every term.
template <class T>
OPDOCK_LANEWISE const T* pinned(const T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

template <class S, int Rows, int Vectors>
OPDOCK_LANEWISE void finish_tile(const Sweep<S>& sweep, std::int64_t row, std::int64_t window,
                                 std::array<Vec<S>, std::size_t{Rows} * Vectors>& sums) {
  constexpr std::int64_t kLanes = Vec<S>::kLanes;
  if (sweep.earlier != nullptr) {
    const S* const earlier = sweep.earlier + row * sweep.earlier_stride + window;
#pragma GCC unroll 16
    for (int index = 0; index < Rows * Vectors; ++index) {
      sums[index] += load(earlier + index / Vectors * sweep.earlier_stride + index % Vectors * kLanes);
    }
  } else {
#pragma GCC unroll 16
    for (int index = 0; index < Rows * Vectors; ++index) sums[index] += sweep.bias[row + index / Vectors];
  }
  const std::int64_t to_stride = sweep.sum_stride;
  S* const to = sweep.sums + row * to_stride + window;
  const std::int64_t in_last = sweep.sum_room - window - (Vectors - 1) * kLanes;
#pragma GCC unroll 16
  for (int index = 0; index < Rows * Vectors; ++index) {
    S* const at = to + index / Vectors * to_stride + index % Vectors * kLanes;
    if (index % Vectors + 1 < Vectors || in_last >= kLanes) {
      store(at, sums[index]);
    } else {
      store(at, sums[index], in_last);
    }
  }
}

/// Where a tile gets its cells. Staged ones are scattered and unaligned, and cost a fifth more time than a panel's. So
/// the first tile of a band leaves a copy for the others.
enum class Cells : std::uint8_t { staged, staged_and_kept, in_panel };

/// Every kind of tile gives an element the same bits. It is tile `number` along its rows.
template <class S, int Rows, int Vectors, Cells Source>
OPDOCK_LANEWISE void sum_tile(const Sweep<S>& sweep, std::int64_t row, std::int64_t window, std::int64_t number) {
  constexpr std::int64_t kLanes = Vec<S>::kLanes;
  constexpr bool kInPanel = Source == Cells::in_panel;
  std::array<Vec<S>, std::size_t{Rows} * Vectors> sums;
#pragma GCC unroll 16
  for (Vec<S>& sum : sums) sum = 0;

  const std::span<const Term> terms = sweep.run.terms;
  const std::int64_t stride = sweep.weight_stride;
  const S* const cells = pinned(sweep.cells + window);
  const S* const weights = sweep.weights + row * stride + (kInPanel ? terms[0].weight : 0);
  std::array<const S*, Rows> filters;
#pragma GCC unroll 4
  for (int each = 0; each < Rows; ++each) filters[each] = pinned(weights + each * stride);
  // Two tiles between them fetch these rows of the next sweep, which in a large model come from main memory.
  const S* const ahead = pinned(weights + sweep.next_weights + (number & 1) * 2 * stride);
  const S* const further = pinned(ahead + stride);
  S* panel = sweep.panel;
#pragma GCC unroll 1
  for (std::size_t index = 0; index < terms.size(); ++index, panel += Vectors * kLanes) {
    const std::int64_t weight = kInPanel ? static_cast<std::int64_t>(index) : terms[index].weight;
    const S* const from = kInPanel ? panel : cells + terms[index].cell;
    std::array<Vec<S>, Vectors> run;
#pragma GCC unroll 8
    for (int vector = 0; vector < Vectors; ++vector) {
      run[vector] = load(from + vector * kLanes);
      if constexpr (Source == Cells::staged_and_kept) store(panel + vector * kLanes, run[vector]);
    }
    if constexpr (kInPanel) {
      __builtin_prefetch(ahead + weight);
      __builtin_prefetch(further + weight);
    }
#pragma GCC unroll 4
    for (int each = 0; each < Rows; ++each) {
      const Vec<S> factor = filters[each][weight];
#pragma GCC unroll 8
      for (int vector = 0; vector < Vectors; ++vector) {
        sums[each * Vectors + vector] = fma(factor, run[vector], sums[each * Vectors + vector]);
      }
    }
  }
  finish_tile<S, Rows, Vectors>(sweep, row, window, sums);
}

/// Computes `rows`, a multiple of `Rows`, from `window` on.
template <class S, int Rows, int Vectors = kSweptVectors<Rows>>
[[gnu::noinline]] void sum_tiles(const Sweep<S>& sweep, WindowRange rows, std::int64_t window = 0,
                                 std::int64_t number = 0) {
  constexpr std::int64_t kLanes = Vec<S>::kLanes;
  for (; sweep.windows - window > (Vectors - 1) * kLanes; window += Vectors * kLanes, ++number) {
    // Two tiles of two vectors keep the multipliers busy, and one of a single vector would not.
    if (Vectors == 3 && (sweep.windows - window - 1) / kLanes == 3) break;
    std::int64_t row = rows.begin;
    if constexpr (Rows == kSweptRows) {
      if (sweep.run.is_dense && rows.size() > 2 * Rows) {
        sum_tile<S, Rows, Vectors, Cells::staged_and_kept>(sweep, row, window, number);
        for (row += Rows; row < rows.end; row += Rows)
          sum_tile<S, Rows, Vectors, Cells::in_panel>(sweep, row, window, number);
      }
    }
    for (; row < rows.end; row += Rows) sum_tile<S, Rows, Vectors, Cells::staged>(sweep, row, window, number);
  }
  if constexpr (Vectors > 1) {
    if (window < sweep.windows) sum_tiles<S, Rows, (Vectors + 1) / 2>(sweep, rows, window, number);
  }
}

/// Computes one window by dot products, whose vectors run along the terms.
template <class S>
[[gnu::noinline]] void sum_lone_window(const Sweep<S>& sweep, std::int64_t window) {
  const auto depth = std::ssize(sweep.run.terms);
  for (std::int64_t index = 0; index < depth; ++index)
    sweep.panel[index] = sweep.cells[sweep.run.terms[index].cell + window];
  Matrix<const S> addend{sweep.bias, 0, 1};
  if (sweep.earlier != nullptr) addend = {sweep.earlier + window, 0, sweep.earlier_stride};
  gemm::multiply_dots<S>({.rows = 1,
                          .columns = sweep.rows,
                          .depth = depth,
                          .left = {sweep.panel, 0, 1},
                          .right = {sweep.weights + sweep.run.terms[0].weight, 1, sweep.weight_stride},
                          .bias = addend,
                          .result = {sweep.sums + window, 0, sweep.sum_stride}});
}

template <class S>
void sweep_band(Sweep<S> sweep) {
  // A last vector that is nearly empty, as for the 49 windows of a 7 by 7 image, would cost as much as a full one.
  const std::int64_t left_over = sweep.windows % Vec<S>::kLanes;
  const std::int64_t lone =
      sweep.run.is_dense && sweep.run.terms.size() >= 64 && left_over <= Vec<S>::kLanes / 4 ? left_over : 0;
  sweep.windows -= lone;
  const std::int64_t fours = sweep.rows / 4 * 4;
  const std::int64_t twos = sweep.rows / 2 * 2;
  if (fours > 0) sum_tiles<S, 4>(sweep, {0, fours});
  if (twos > fours) sum_tiles<S, 2>(sweep, {fours, twos});
  if (sweep.rows > twos) sum_tiles<S, 1>(sweep, {twos, sweep.rows});
  for (std::int64_t each = 0; each < lone; ++each) sum_lone_window(sweep, sweep.windows + each);
}

/// A band of filters shares each panel, and its weights stay in the second-level cache for all windows. `next_run` is
/// the first weight of the run that follows.
template <class S>
void sweep_bands(const Sweep<S>& sweep, std::int64_t next_run) {
  // Taller bands fill fewer panels, but fetch their successors' weights in time only if they have many windows.
  const std::int64_t height = sweep.windows >= 16 * Vec<S>::kLanes ? 128 : 64;
  for (std::int64_t row = 0; row < sweep.rows; row += height) {
    Sweep<S> band = sweep;
    band.rows = std::min(height, sweep.rows - row);
    band.weights += row * sweep.weight_stride;
    band.next_weights = height * sweep.weight_stride;
    if (sweep.run.is_dense && row + height >= sweep.rows) {
      band.next_weights = next_run - sweep.run.terms[0].weight - row * sweep.weight_stride;
    }
    band.bias += row;
    if (band.earlier != nullptr) band.earlier += row * sweep.earlier_stride;
    band.sums += row * sweep.sum_stride;
    sweep_band(band);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
