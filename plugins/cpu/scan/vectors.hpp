// What scanners share: the scan within one vector, and the order in which vectors cover a tile.
#pragma once

#include <algorithm>
#include <cstdint>

#include "copy/cast.hpp"
#include "reduce/operations.hpp"
#include "scan/scan.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Fills each block of 16 bytes with its last element.
template <class Op, class Lane = Op::Lane>
OPDOCK_LANEWISE Vec<Lane> last_of_each_block(Vec<Lane> lanes) {
  constexpr std::size_t kBytes = kPartsOf<Op> * sizeof(Lane);
  if constexpr (kBytes == 16) {
    return lanes;
  } else {
    const TagOf<hwy::UnsignedFromSize<kBytes>> elements;
    return hn::BitCast(TagOf<Lane>(), hn::Broadcast<16 / kBytes - 1>(hn::BitCast(elements, lanes.raw)));
  }
}

template <class Op, class Lane = Op::Lane>
OPDOCK_LANEWISE Vec<Lane> last_element_everywhere(Vec<Lane> lanes) {
  if constexpr (kPartsOf<Op> == 1) {
    return hn::BroadcastLane<Vec<Lane>::kLanes - 1>(lanes.raw);
  } else {
    return hn::BroadcastBlock<kVectorBytes / 16 - 1>(last_of_each_block<Op>(lanes).raw);
  }
}

/// Each element becomes `Op::combine(earlier, later)` of all elements up to it.
template <class Op, int Bytes = kPartsOf<Op> * sizeof(typename Op::Lane)>
OPDOCK_LANEWISE Vec<typename Op::Lane> scan_lanes(Vec<typename Op::Lane> lanes) {
  using Lane = Op::Lane;
  constexpr int kBlockBytes = 16;
  const TagOf<Lane> tag;
  const Vec<Lane> identity = Op::kIdentity;
  if constexpr (Bytes == kVectorBytes) {
    return lanes;
  } else if constexpr (Bytes < kBlockBytes) {
    const Vec<Lane> earlier = hn::CombineShiftRightBytes<kBlockBytes - Bytes>(tag, lanes.raw, identity.raw);
    return scan_lanes<Op, 2 * Bytes>(Op::combine(earlier, lanes));
  } else {
    const auto block_totals = last_of_each_block<Op>(lanes).raw;
    Vec<Lane> earlier;
    if constexpr (2 * Bytes == kVectorBytes) {
      earlier = hn::ConcatLowerLower(tag, block_totals, identity.raw);
    } else {
      earlier =
          where(first_lanes<Lane>(Bytes / sizeof(Lane)), identity, Vec<Lane>(hn::SlideUpBlocks<1>(tag, block_totals)));
    }
    return scan_lanes<Op, 2 * Bytes>(Op::combine(earlier, lanes));
  }
}

/// A tile of elements that each have `parts`, as one of those.
OPDOCK_LANEWISE ScanTile in_parts(ScanTile tile, int parts) {
  tile.columns *= parts;
  tile.input.row_stride *= parts;
  tile.values.row_stride *= parts;
  return tile;
}

template <class T>
OPDOCK_LANEWISE T* element_at(const OpdockTile& tile, std::int64_t row, std::int64_t column) {
  return static_cast<T*>(tile.data) + row * tile.row_stride + column;
}

/// Stores a register, or only `count` lanes of it, as elements that are no wider.
template <class T, class Lane, class... Count>
OPDOCK_LANEWISE void store_as(T* to, Vec<Lane> values, Count... count) {
  if constexpr (sizeof...(count) == 0) {
    packing::write_whole(to, cast_lanes<T>(values.raw), false);
  } else {
    packing::write(to, cast_lanes<T>(values.raw), count...);
  }
}

/// A tile of whole rows that are so short that each vector holds one or more. `Index` is as wide as a lane.
template <class Index>
class RowsInVectors {
 public:
  static constexpr std::int64_t kLanes = Vec<Index>::kLanes;

  static bool suit(const ScanTile& tile) {
    return tile.columns <= kLanes && tile.is_packed && !tile.resumes && !tile.continues;
  }

  explicit OPDOCK_LANEWISE RowsInVectors(const ScanTile& tile)
      : length_(tile.columns), count_(tile.rows * tile.columns) {
#pragma GCC unroll 4
    for (std::int64_t rows = kLanes / 2; rows > 0; rows /= 2) {
      columns_ = where(columns_ >= rows * length_, columns_ - rows * length_, columns_);
    }
  }

  /// Of each lane, in its own row.
  OPDOCK_LANEWISE Vec<Index> columns() const { return columns_; }

  /// Calls `step(first, left...)` for the vector that starts at each such element of the tile.
  template <class Step>
  OPDOCK_LANEWISE void for_each(Step step) const {
    const std::int64_t stride = static_cast<int>(kLanes) / static_cast<int>(length_) * length_;
    std::int64_t first = 0;
    for (; first + kLanes <= count_; first += stride) step(first);
    for (; first < count_; first += stride) step(first, std::min(stride, count_ - first));
  }

  /// As `scan_lanes`, within each row.
  template <class Op, class Lane>
  OPDOCK_LANEWISE Vec<Lane> scan(Vec<Lane> lanes) const {
#pragma GCC unroll 4
    for (std::int64_t gap = kPartsOf<Op>; gap < kLanes; gap *= 2) {
      if (gap >= length_) break;
      const Vec<Index> sources = (Vec<Index>(hn::Iota(TagOf<Index>(), 0)) - gap) & (kLanes - 1);
      const Vec<Lane> earlier = hn::TableLookupLanes(lanes.raw, hn::IndicesFromVec(TagOf<Lane>(), sources.raw));
      lanes = where(formula::math::mask_for<Lane>(columns_ >= gap), Op::combine(earlier, lanes), lanes);
    }
    return lanes;
  }

 private:
  std::int64_t length_;
  std::int64_t count_;
  Vec<Index> columns_ = hn::Iota(TagOf<Index>(), 0);
};

/// Covers the columns after the last whole vector, down to `last_row`, with `step(column)` if a whole vector may be
/// used there, and otherwise with `step(column, left)`.
template <class Lane, class Step>
OPDOCK_LANEWISE void step_over_tail(const ScanTile& tile, std::int64_t last_row, Step step) {
  const std::int64_t left = tile.columns % Vec<Lane>::kLanes;
  if (left == 0) return;
  if (tile.is_packed && (tile.rows - 1 - last_row) * tile.columns >= Vec<Lane>::kLanes - left) {
    step(tile.columns - left);
  } else {
    step(tile.columns - left, left);
  }
}

/// A few rows of a tile that is scanned across its columns.
struct Band {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t position;  ///< of its first row
  bool resumes;
};

/// Calls `step(band, column, left...)` for each vector of columns in each band. The last vector goes first, because it
/// may run on into the next row.
template <class Lane, class Step>
OPDOCK_LANEWISE void for_each_band(const ScanTile& tile, Step step) {
  for (std::int64_t first = 0; first < tile.rows; first += tile.period) {
    const std::int64_t end = std::min(first + tile.period, tile.rows);
    for (std::int64_t row = first; row < end; row += kBandRows) {
      const Band band{row, std::min(row + kBandRows, end), tile.position + row - first, tile.resumes || row > first};
      step_over_tail<Lane>(tile, band.end - 1, [&](auto... place) OPDOCK_INLINED { step(band, place...); });
      for (std::int64_t column = 0; column + Vec<Lane>::kLanes <= tile.columns; column += Vec<Lane>::kLanes) {
        step(band, column);
      }
    }
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
