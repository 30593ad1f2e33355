// Pools a row of windows at a time: first down each column, into one padded row, and then along that.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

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
        rows_per_plane_(tile.windows[0].size() * tile.windows[1].size()),
        most_rows_(std::clamp<std::int64_t>(kHeldElements / held_.size(), 1, kMostRows)),
        rows_(rows_per_plane_),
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
    for (std::int64_t plane = 0; plane < tile_.planes; ++plane) {
      if (plane == 0 || tile_.is_fractional()) {
        slide_rows();
        PoolRow* next = rows_.data();
        tile_.for_each_row(plane, [&](const PoolRow& row) OPDOCK_INLINED { *next++ = row; });
        if (!has_close_windows(axis_)) list_windows(plane);
      }
      for (const PoolRow& row : std::span(rows_.data(), rows_per_plane_)) {
        if (row_count_ == most_rows_) slide_rows();
        hold_row(plane, row);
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
    std::int64_t* indices;
    T weight;
  };

  template <class Item>
  void pad(const Buffer<Item>& rows, Item nothing) const {
    if (held_.size() == tile_.columns.size()) return;
    const std::int64_t count = most_rows_ * held_.size();
    const std::int64_t skipped = most_rows_ == 1 ? tile_.columns.size() : 0;
    const std::int64_t before = tile_.columns.begin - held_.begin;
    for (std::int64_t at = 0; at < before; at += kLanes) store(rows.data() + at, Vec<Item>(nothing));
    for (std::int64_t at = before + skipped; at < count; at += kLanes) store(rows.data() + at, Vec<Item>(nothing));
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

  OPDOCK_LANEWISE void hold_row(std::int64_t plane, const PoolRow& row) {
    const std::int64_t column = tile_.columns.begin;
    const std::int64_t offset = row_count_ * held_.size() + column - held_.begin;
    T* const values = values_.data() + offset;
    Index* const indices = Fold::kIndexed ? indices_.data() + offset : nullptr;
    const Vec<Index> firsts = hn::Iota(TagOf<Index>(), row.first + column);
    targets_[row_count_++] = {tile_.values.at<T>(plane, row.values), tile_.indices.at<std::int64_t>(plane, row.indices),
                              static_cast<T>(row.weight)};
    taps_.cover(row.layers, row.lines, 1);
    fold_lanes<Fold>(tile_.input.at<T>(plane, row.input), taps_, tile_.columns.size(),
                     [&](std::int64_t lane, const Fold& fold, auto... left) OPDOCK_INLINED {
                       store(values + lane, padded(fold.value, Fold::kNothing, left...));
                       if constexpr (Fold::kIndexed) {
                         store(indices + lane, padded(fold.index + firsts + lane, Fold::kNowhere, left...));
                       }
                     });
  }

  /// A row that is shorter than a vector is stored whole, over what follows it: padding, or a row that is yet to come.
  template <class Item, class... Left>
  OPDOCK_LANEWISE static Vec<Item> padded(Vec<Item> lanes, Item nothing, Left... left) {
    if constexpr (sizeof...(left) == 0) {
      return lanes;
    } else {
      return where(first_lanes<Item>(left...), lanes, Vec<Item>(nothing));
    }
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
    const std::int64_t pitch = held_.size();
    const T* values = values_.data();
    const Index* indices = indices_.data();
    for (const Target target : std::span(targets_.data(), row_count_)) {
      const auto emit = [&](std::int64_t place, Fold fold, auto... left) OPDOCK_INLINED {
        if constexpr (Fold::kAverages) fold.value = fold.value / (load(weights + place) * target.weight);
        put(target.values + place, fold.value, left...);
        if constexpr (Fold::kIndexed) put(target.indices + place, fold.index, left...);
      };
      cover_lanes<T, Most>(std::max(count, kLanes), [&]<int Count>(std::int64_t place) OPDOCK_INLINED {
        const auto folds =
            fold_taps<Fold, Count, TapOrder::any>(taps, [&](int number, std::int64_t tap) OPDOCK_INLINED {
              const std::int64_t at = place + number * kLanes;
              return Fold{read(values, at, tap), Fold::kIndexed ? read(indices, at, tap) : Vec<Index>(0)};
            });
        if (Count == 1 && count < kLanes) return emit(0, folds[0], count);
#pragma GCC unroll 4
        for (int number = 0; number < Count; ++number) emit(place + number * kLanes, folds[number]);
      });
      values += pitch;
      if constexpr (Fold::kIndexed) indices += pitch;
    }
  }

  const PoolTile& tile_;
  const PoolAxis axis_;
  const WindowRange places_;
  const WindowRange held_;  ///< the columns of a held row, padding included
  const std::int64_t rows_per_plane_;
  const std::int64_t most_rows_;
  std::int64_t row_count_ = 0;
  std::array<Target, kMostRows> targets_;
  Buffer<PoolRow> rows_;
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
