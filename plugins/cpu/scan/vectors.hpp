// What scanners share: the scan within one vector, and the order in which vectors cover a tile.
#pragma once

#include <algorithm>
#include <cstdint>

#include "copy/cast.hpp"
#include "scan/scan.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Each lane becomes `Op::combine(earlier, later)` of all lanes up to it.
template <class Op, int Bytes = sizeof(typename Op::Lane)>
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
    const auto block_totals = hn::Broadcast<kBlockBytes / sizeof(Lane) - 1>(lanes.raw);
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

template <class T>
OPDOCK_LANEWISE Vec<T> last_lane_everywhere(Vec<T> lanes) {
  return hn::BroadcastLane<Vec<T>::kLanes - 1>(lanes.raw);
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
