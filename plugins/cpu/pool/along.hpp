// Pools a row of windows at a time: first down each column, into one padded row, and then along that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "order/buffer.hpp"
#include "pool/across.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class Fold>
class RowPooler {
 public:
  explicit RowPooler(const PoolTile& tile)
      : tile_(tile),
        axis_(tile.pooling.axes[2]),
        places_(tile.windows[2]),
        held_(axis_.placement == Placement::regular
                  ? WindowRange{axis_.cell(places_.begin),
                                std::max(tile.columns.end, axis_.cell(places_.end - 1) + axis_.span())}
                  : tile.columns),
        most_rows_(std::clamp<std::int64_t>(kHeldElements / held_.size(), 1, kMostRows)),
        values_(most_rows_ * held_.size()),
        indices_(Fold::kIndexed ? most_rows_ * held_.size() : 0),
        firsts_(places_.size()),
        lasts_(places_.size()),
        weights_(places_.size()),
        taps_(tile, tile.pooling.axes[0].widest() * tile.pooling.axes[1].widest()) {
    pad(values_, Fold::kNothing);
    if constexpr (Fold::kIndexed) pad(indices_, Fold::kNowhere);
    if constexpr (Fold::kAverages) list_weights();
  }

  void run() {
    const auto [layers, lines, places] = tile_.windows;
    for (std::int64_t plane = 0; plane < tile_.planes; ++plane) {
      if (!has_close_windows(axis_) && (plane == 0 || tile_.is_fractional())) {
        slide_rows();
        list_windows(plane);
      }
      for (std::int64_t layer = layers.begin; layer < layers.end; ++layer) {
        const PoolCells depth = tile_.cells(0, plane, layer);
        for (std::int64_t line = lines.begin; line < lines.end; ++line) {
          if (row_count_ == most_rows_) slide_rows();
          hold_row({plane, layer, line, places.begin}, depth, tile_.cells(1, plane, line));
        }
      }
    }
    slide_rows();
  }

 private:
  using T = Fold::Element;
  using Index = Fold::Index;
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;
  /// Several rows are held, as a load of what has only just been stored at another offset has to wait.
  static constexpr std::int64_t kMostRows = 16;
  static constexpr std::int64_t kHeldElements = 4096 / sizeof(T);

  struct Target {
    T* values;
    Index* indices;
    T weight;
  };

  template <class Item>
  void pad(const Buffer<Item>& rows, Item nothing) const {
    for (std::int64_t number = 0; number < most_rows_; ++number) {
      Item* const row = rows.data() + number * held_.size();
      std::fill(row, row + (tile_.columns.begin - held_.begin), nothing);
      std::fill(row + (tile_.columns.end - held_.begin), row + held_.size(), nothing);
    }
  }

  /// Regular windows differ only near the ends.
  void list_weights() {
    const auto weight_of = [&](std::int64_t place) {
      return static_cast<T>(axis_.cells(places_.begin + place).weight);
    };
    const std::int64_t count = places_.size();
    std::int64_t begin = count;
    std::int64_t end = count;
    if (axis_.placement == Placement::regular) {
      begin = std::clamp<std::int64_t>(axis_.windows_inside(0).begin - places_.begin, 0, count);
      end = std::clamp(axis_.windows_inside(axis_.kernel - 1).end - places_.begin, begin, count);
    }
    std::fill_n(weights_.data(), count + kLanes, begin < end ? weight_of(begin) : 1);
    for (std::int64_t place = 0; place < begin; ++place) weights_[place] = weight_of(place);
    for (std::int64_t place = end; place < count; ++place) weights_[place] = weight_of(place);
  }

  /// As positions in a held row, where regular windows keep their padding.
  void list_windows(std::int64_t plane) {
    const std::int64_t count = places_.size();
    for (std::int64_t place = 0; place < count; ++place) {
      const PoolCells cells = axis_.placement == Placement::regular
                                  ? PoolCells{axis_.cell(places_.begin + place), axis_.span(), 0}
                                  : tile_.cells(2, plane, places_.begin + place);
      firsts_[place] = static_cast<Index>(cells.first - held_.begin);
      lasts_[place] = static_cast<Index>(cells.first - held_.begin + cells.count - 1);
    }
    store(firsts_.data() + count, Vec<Index>(0));
    store(lasts_.data() + count, Vec<Index>(0));
  }

  OPDOCK_LANEWISE void hold_row(const PoolDims& first_window, const PoolCells& depth, const PoolCells& rows) {
    const std::int64_t column = tile_.columns.begin;
    const std::int64_t offset = row_count_ * held_.size() + column - held_.begin;
    T* const values = values_.data() + offset;
    Index* const indices = Fold::kIndexed ? indices_.data() + offset : nullptr;
    const Vec<Index> firsts = hn::Iota(TagOf<Index>(), tile_.flat_index(depth.first, rows.first, column));
    taps_.cover(depth.count, rows.count, 1);
    fold_lanes<Fold>(tile_.input.at<T>({first_window[0], depth.first, rows.first, column}), taps_, tile_.columns.size(),
                     [&](std::int64_t lane, const Fold& fold, auto... left) OPDOCK_INLINED {
                       store(values + lane, fold.value, left...);
                       if constexpr (Fold::kIndexed) store(indices + lane, fold.index + firsts + lane, left...);
                     });
    targets_[row_count_++] = {tile_.values.at<T>(first_window), tile_.indices.at<Index>(first_window),
                              static_cast<T>(depth.weight * rows.weight)};
  }

  /// Finishes the rows that are held.
  [[gnu::noinline]] void slide_rows() {
    const std::int64_t gap = axis_.dilation;
    if (!has_close_windows(axis_)) {
      slide<1>(
          [gap, firsts = firsts_.data(), lasts = lasts_.data()](const auto* row, std::int64_t place, std::int64_t tap)
              OPDOCK_INLINED { return gather(row, load(firsts + place) + tap * gap, load(lasts + place)); });
    } else if (axis_.stride == 1) {
      slide<4>([gap](const auto* row, std::int64_t place, std::int64_t tap)
                   OPDOCK_INLINED { return load(row + place + tap * gap); });
    } else {
      slide<4>([gap](const auto* row, std::int64_t place, std::int64_t tap) OPDOCK_INLINED {
        const auto* const first = row + 2 * place + tap * gap;
        return even_lanes(load(first), load(first + kLanes));
      });
    }
    row_count_ = 0;
  }

  /// A window that has ended repeats its last cell, which changes no maximum, or adds zero.
  template <class Item>
  OPDOCK_LANEWISE static Vec<Item> gather(const Item* row, Vec<Index> positions, Vec<Index> lasts) {
    const Vec<Item> cells = hn::GatherIndex(TagOf<Item>(), row, minimum(positions, lasts).raw);
    if constexpr (!Fold::kAverages) return cells;
    return hn::IfThenZeroElse(hn::RebindMask(TagOf<Item>(), (positions > lasts).raw), cells.raw);
  }

  /// `read(row, place, tap)` gives the cells under one tap of a vector of windows.
  template <int Most, class Read>
  OPDOCK_LANEWISE void slide(Read read) const {
    const std::int64_t count = places_.size();
    const std::int64_t taps = axis_.kernel;
    const T* const weights = weights_.data();
    for (std::int64_t row = 0; row < row_count_; ++row) {
      const T* const values = values_.data() + row * held_.size();
      const Index* const indices = Fold::kIndexed ? indices_.data() + row * held_.size() : nullptr;
      const Target target = targets_[row];
      const auto emit = [&](std::int64_t place, Fold fold, auto... left) OPDOCK_INLINED {
        if constexpr (Fold::kAverages) fold.value = fold.value / (load(weights + place) * target.weight);
        store(target.values + place, fold.value, left...);
        if constexpr (Fold::kIndexed) store(target.indices + place, fold.index, left...);
      };
      cover_lanes<T, Most>(std::max(count, kLanes), [&]<int Count>(std::int64_t place) OPDOCK_INLINED {
        const auto folds =
            fold_taps<Fold, Count>(taps, Fold::kNowhere, [&](Fold& fold, int number, std::int64_t tap) OPDOCK_INLINED {
              const std::int64_t at = place + number * kLanes;
              fold.merge({read(values, at, tap), Fold::kIndexed ? read(indices, at, tap) : Vec<Index>(0)});
            });
        if (Count == 1 && count < kLanes) return emit(0, folds[0], count);
#pragma GCC unroll 4
        for (int number = 0; number < Count; ++number) emit(place + number * kLanes, folds[number]);
      });
    }
  }

  const PoolTile& tile_;
  const PoolAxis axis_;
  const WindowRange places_;
  const WindowRange held_;  ///< the columns of a held row, padding included
  const std::int64_t most_rows_;
  std::int64_t row_count_ = 0;
  std::array<Target, kMostRows> targets_;
  Buffer<T> values_;
  Buffer<Index> indices_;
  Buffer<Index> firsts_;
  Buffer<Index> lasts_;
  Buffer<T> weights_;
  PoolTaps taps_;
};

template <class Fold>
void pool_along(const PoolTile& tile) {
  RowPooler<Fold>(tile).run();
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
