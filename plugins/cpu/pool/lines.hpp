// Pools windows that each lie in one row, straight from the input, with a lane for each window.
#pragma once

#include <algorithm>
#include <cstdint>

#include "pool/across.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// At least a vector of windows, none of which meets padding.
template <class Fold, std::int64_t Stride>
void pool_inner_lines(const PoolTile& tile) {
  using T = Fold::Element;
  using Indices = Vec<typename Fold::Index>;
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  const PoolAxis axis = tile.pooling.axes[2];
  const std::int64_t count = tile.windows[2].size();
  const PoolCells first = axis.cells(tile.windows[2].begin);
  const Indices steps = Indices(hn::Iota(typename Indices::Tag(), 0)) * Stride;

  // At the stride 2, a later tap takes the gaps before its cells, and so reads nothing past the last window.
  const auto read = [](const T* cells, bool is_first) OPDOCK_INLINED {
    if constexpr (Stride == 1) return load(cells);
    return is_first ? even_lanes(load(cells), load(cells + kLanes))
                    : odd_lanes(load(cells - 1), load(cells - 1 + kLanes));
  };
  tile.for_each_row(0, [&](const PoolRow row) OPDOCK_INLINED {
    const Vec<T> weight = row.weight * first.weight;
    for (std::int64_t plane = 0; plane < tile.planes; ++plane) {
      const T* const cells = tile.input.at<T>(plane, row.input) + (first.first - tile.columns.begin);
      T* const values = tile.values.at<T>(plane, row.values);
      auto* const indices = tile.indices.at<std::int64_t>(plane, row.indices);
      cover_lanes<T, 4>(count, [&]<int Count>(std::int64_t place) OPDOCK_INLINED {
        const auto folds =
            fold_taps<Fold, Count, TapOrder::rising>(axis.kernel, [&](int number, std::int64_t tap) OPDOCK_INLINED {
              return Fold{read(cells + (place + number * kLanes) * Stride + tap * axis.dilation, tap == 0),
                          tap * axis.dilation};
            });
#pragma GCC unroll 4
        for (int number = 0; number < Count; ++number) {
          const std::int64_t at = place + number * kLanes;
          const Fold& fold = folds[number];
          put(values + at, Fold::kAverages ? fold.value / weight : fold.value);
          if constexpr (Fold::kIndexed) put(indices + at, fold.index + steps + (row.first + first.first + at * Stride));
        }
      });
    }
  });
}

/// The few windows that meet padding are taken singly.
template <class Fold>
void pool_lines(const PoolTile& tile) {
  const PoolAxis& axis = tile.pooling.axes[2];
  const auto [begin, end] = tile.windows[2];
  const WindowRange inner{std::max(begin, axis.windows_inside(0).begin),
                          std::min(end, axis.windows_inside(axis.kernel - 1).end)};
  if (inner.size() < Vec<typename Fold::Element>::kLanes) return pool_singly<Fold>(tile);
  auto pool_part = [part = tile](WindowRange windows, Pooler::Method method) mutable {
    part.windows[2] = windows;
    if (windows.size() > 0) method(part);
  };
  pool_part(inner, axis.stride == 1 ? pool_inner_lines<Fold, 1> : pool_inner_lines<Fold, 2>);
  pool_part({begin, inner.begin}, pool_singly<Fold>);
  pool_part({inner.end, end}, pool_singly<Fold>);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
