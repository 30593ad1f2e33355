// Pools one window at a time, with a lane for each plane.
#pragma once

#include <array>
#include <cstdint>

#include "order/buffer.hpp"
#include "pool/folds.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Windows of more taps than this are folded in passes.
inline constexpr std::int64_t kMostTapsAtOnce = 32;

/// The cells of one window, relative to its first. Neighbours mostly have the same.
class PoolTaps {
 public:
  struct Tap {
    std::int64_t offset, index;
  };

  PoolTaps(const PoolTile& tile, std::int64_t most) : tile_(tile), taps_(most) {}

  OPDOCK_LANEWISE void cover(std::int64_t depth, std::int64_t rows, std::int64_t columns) {
    if (depth != counts_[0] || rows != counts_[1] || columns != counts_[2]) list({depth, rows, columns});
  }
  std::int64_t count() const { return count_; }
  const Tap* data() const { return taps_.data(); }

  /// Folds `lanes` windows, at least a vector of them, a few taps at a time. Those are read from end to end, which the
  /// processor foresees, and no fold waits long for another. Gives a fold for each vector; the last one overlaps.
  template <class Fold, class Stored>
  [[gnu::noinline]] const Fold* fold_in_passes(const Stored* cells, std::int64_t lanes) {
    constexpr std::int64_t kPassTaps = 8;
    const std::int64_t vectors = divide_up(lanes, Vec<typename Fold::Element>::kLanes);
    folds_.grow(2 * vectors * std::int64_t{sizeof(Fold)}, 0);
    auto* const totals = reinterpret_cast<Fold*>(folds_.data());
    for (std::int64_t first = 0; first < count_; first += kPoolRun) {
      Fold* const run = first == 0 ? totals : totals + vectors;
      const std::int64_t end = std::min(first + kPoolRun, count_);
      std::int64_t tap = first;
      for (; tap + kPassTaps <= end; tap += kPassTaps) pass<kPassTaps>(cells, lanes, tap, tap == first, run);
      for (; tap < end; ++tap) pass<1>(cells, lanes, tap, tap == first, run);
      for (std::int64_t vector = 0; first > 0 && vector < vectors; ++vector) totals[vector].append(run[vector]);
    }
    return totals;
  }

 private:
  template <int Count, class Fold, class Stored>
  OPDOCK_LANEWISE void pass(const Stored* cells, std::int64_t lanes, std::int64_t first, bool starts,
                            Fold* folds) const {
    constexpr std::int64_t kLanes = Vec<typename Fold::Element>::kLanes;
    const Tap* const taps = taps_.data() + first;
    for (std::int64_t lane = 0; lane < lanes; lane += kLanes, ++folds) {
      const Stored* const start = cells + std::min(lane, lanes - kLanes);
      Fold fold{load(start + taps[0].offset), taps[0].index};
#pragma GCC unroll 8
      for (int tap = 1; tap < Count; ++tap) fold.append({load(start + taps[tap].offset), taps[tap].index});
      if (starts) {
        *folds = fold;
      } else {
        folds->append(fold);
      }
    }
  }

  [[gnu::noinline]] void list(const std::array<std::int64_t, 3>& counts) {
    const PoolAxis* const axes = tile_.pooling.axes;
    const PoolDims& strides = tile_.input.strides;
    const std::int64_t gap = axes[2].dilation;
    const std::int64_t step = counts[2] > 1 ? gap * strides[3] : 0;
    Tap* tap = taps_.data();
    for (std::int64_t layer = 0; layer < counts[0]; ++layer) {
      for (std::int64_t line = 0; line < counts[1]; ++line) {
        const std::int64_t depth = layer * axes[0].dilation;
        const std::int64_t row = line * axes[1].dilation;
        const Tap first{depth * strides[1] + row * strides[2], tile_.flat_index(depth, row, 0)};
        for (std::int64_t cell = 0; cell < counts[2]; ++cell)
          *tap++ = {first.offset + cell * step, first.index + cell * gap};
      }
    }
    counts_ = counts;
    count_ = tap - taps_.data();
  }

  const PoolTile& tile_;
  Buffer<Tap> taps_;
  Buffer<std::byte> folds_;
  std::array<std::int64_t, 3> counts_{};
  std::int64_t count_ = 0;
};

/// Folds the `lanes` windows that start at `cells` and the elements after it, and calls `emit(lane, fold)` for each
/// vector, or `emit(0, fold, lanes)` if they are fewer than one. Indices count from the window's first cell.
template <class Fold, class Stored, class Emit>
OPDOCK_LANEWISE void fold_lanes(const Stored* cells, PoolTaps& taps, std::int64_t lanes, Emit emit) {
  using T = Fold::Element;
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  const PoolTaps::Tap* const list = taps.data();
  const auto step = [&]<int Count>(std::int64_t lane, auto... left) OPDOCK_INLINED {
    const Stored* const first = cells + lane;
    const auto folds =
        fold_taps<Fold, Count, TapOrder::rising>(taps.count(), [&](int number, std::int64_t tap) OPDOCK_INLINED {
          return Fold{load(first + list[tap].offset + number * kLanes, left...), list[tap].index};
        });
#pragma GCC unroll 4
    for (int number = 0; number < Count; ++number) emit(lane + number * kLanes, folds[number], left...);
  };
  if (lanes < kLanes) return step.template operator()<1>(0, lanes);
  if (taps.count() <= kMostTapsAtOnce) return cover_lanes<T, 4>(lanes, step);
  const Fold* fold = taps.fold_in_passes<Fold>(cells, lanes);
  for (std::int64_t lane = 0; lane < lanes; lane += kLanes) emit(std::min(lane, lanes - kLanes), *fold++);
}

/// Where one window of the first plane starts and ends up.
template <class Fold, class T = Fold::Element>
struct PoolWindow {
  const T* cells;
  T* value;
  std::int64_t* index;
  std::int64_t first;
  std::int64_t weight;

  OPDOCK_LANEWISE Vec<typename Fold::Element> value_of(const Fold& fold) const {
    if constexpr (Fold::kAverages) return fold.value / weight;
    return fold.value;
  }
};

/// Calls `visit(window, taps, planes)` for each window and each set of planes that share it.
template <class Fold, class T = Fold::Element, class Visit>
OPDOCK_LANEWISE void for_each_window(const PoolTile& tile, Visit visit) {
  const WindowRange places = tile.windows[2];
  const std::int64_t planes = tile.is_fractional() ? 1 : tile.planes;
  const std::int64_t first_column = tile.columns.begin;
  const std::int64_t input_step = tile.input.strides[3];
  const std::int64_t value_step = tile.values.strides[3];
  const std::int64_t index_step = tile.indices.strides[3];
  PoolTaps taps(tile, tile.pooling.widest());
  const Buffer<PoolCells> table(places.size());
  PoolCells* const columns = table.data();
  for (std::int64_t plane = 0; plane < tile.planes; plane += planes) {
    for (std::int64_t place = 0; place < places.size(); ++place) {
      columns[place] = tile.cells(2, plane, places.begin + place);
    }
    tile.for_each_row(plane, [&](const PoolRow& row) OPDOCK_INLINED {
      const T* const input = tile.input.at<T>(plane, row.input);
      T* const values = tile.values.at<T>(plane, row.values);
      auto* const indices = tile.indices.at<std::int64_t>(plane, row.indices);
      for (std::int64_t place = 0; place < places.size(); ++place) {
        const PoolCells cells = columns[place];
        taps.cover(row.layers, row.lines, cells.count);
        const std::int64_t first = Fold::kIndexed && taps.count() == 0 ? kNoCell : row.first + cells.first;
        visit(PoolWindow<Fold, T>{input + (cells.first - first_column) * input_step, values + place * value_step,
                                  indices + place * index_step, first, row.weight * cells.weight},
              taps, planes);
      }
    });
  }
}

template <class Fold, class Stored>
void pool_across(const PoolTile& tile) {
  for_each_window<Fold, Stored>(tile, [](const auto& window, PoolTaps& taps, std::int64_t planes) OPDOCK_INLINED {
    fold_lanes<Fold>(window.cells, taps, planes, [&](std::int64_t lane, const Fold& fold, auto... left) OPDOCK_INLINED {
      put(window.value + lane, window.value_of(fold), left...);
      if constexpr (Fold::kIndexed) put(window.index + lane, fold.index + window.first, left...);
    });
  });
}

/// It uses one lane, which costs no more than scalar code and has no branches to mispredict.
template <class Fold>
void pool_singly(const PoolTile& tile) {
  const std::int64_t input_step = tile.input.strides[0];
  const std::int64_t value_step = tile.values.strides[0];
  const std::int64_t index_step = tile.indices.strides[0];
  for_each_window<Fold>(tile, [&](const PoolWindow<Fold>& window, const PoolTaps& taps,
                                  std::int64_t planes) OPDOCK_INLINED {
    const PoolTaps::Tap* const list = taps.data();
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      const auto* const first = window.cells + plane * input_step;
      const Fold fold = fold_taps<Fold, 1, TapOrder::rising>(taps.count(), [&](int, std::int64_t tap) OPDOCK_INLINED {
        return Fold{first[list[tap].offset], list[tap].index};
      })[0];
      window.value[plane * value_step] = first_lane(window.value_of(fold));
      if constexpr (Fold::kIndexed) window.index[plane * index_step] = first_lane(fold.index + window.first);
    }
  });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
