// Cuts a scan into tracks, which are sets of lines that are scanned together, and those into tiles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <opdock/families/reduction_layout.hpp>
#include <optional>

#include "scan/scan.hpp"
#include "work.hpp"

namespace opdock::cpu {

inline constexpr std::int64_t kTileElements = 4 << 10;
inline constexpr std::int64_t kTileBytes = 32 << 10;
inline constexpr std::int64_t kTrackLines = 1024;
/// A track of several tiles side by side, and each of those, holds a multiple of this many lines: whole vectors.
inline constexpr std::int64_t kLineMultiple = 16;

/// A tensor as [outer, steps, inner].
struct ScanAxes {
  reduction::Axis outer;
  reduction::Axis steps;
  reduction::Axis inner;

  /// For a contiguous result. Empty if the strides of the dimensions before `dim`, or of those after it, do not amount
  /// to one.
  static std::optional<ScanAxes> of(IntSpan shape, IntSpan strides, std::int64_t dim) {
    bool joins = true;
    const auto joined = [&](std::int64_t begin, std::int64_t end, std::int64_t result_stride) {
      reduction::Axis axis{.size = 1, .stride = 1, .result_stride = result_stride};
      for (std::int64_t each = std::min<std::int64_t>(end, shape.rank()) - 1; each >= begin; --each) {
        if (shape[each] == 1) continue;
        if (axis.size == 1) axis.stride = strides[each];
        joins &= strides[each] == axis.stride * axis.size;
        axis.size *= shape[each];
      }
      return axis;
    };
    const reduction::Axis inner = joined(dim + 1, shape.rank(), 1);
    const reduction::Axis steps = joined(dim, dim + 1, inner.size);
    const reduction::Axis outer = joined(0, dim, steps.size * inner.size);
    return joins ? std::optional(ScanAxes{outer, steps, inner}) : std::nullopt;
  }

  /// For a tensor that is its own result. Its dimensions are then taken in the order in which they lie in memory.
  static std::optional<ScanAxes> in_place(const Tensor& tensor, std::int64_t dim) {
    Dims order(tensor.ndim(), 0);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](std::int64_t each) { return std::abs(tensor.strides()[each]); });
    Dims shape;
    Dims strides;
    for (const std::int64_t each : order) {
      shape.push_back(tensor.shape()[each]);
      strides.push_back(tensor.strides()[each]);
    }
    std::optional<ScanAxes> axes = of(shape, strides, std::ranges::find(order, dim) - order.begin());
    if (!axes) return std::nullopt;
    for (reduction::Axis* axis : {&axes->outer, &axes->steps, &axes->inner}) axis->result_stride = axis->stride;
    return axes;
  }
};

struct Track {
  std::int64_t offset;
  std::int64_t result_offset;
  std::int64_t lines;
  std::int64_t steps;  ///< of all its sheets
};

/// A sheet is the lines at one outer index. Along rows there is one sheet, whose lines are the outer indices.
struct Tracks {
  bool across;
  reduction::Axis sheets;
  reduction::Axis steps;
  reduction::Axis lines;
  std::int64_t track_sheets = 1;
  std::int64_t track_lines;
  std::int64_t tile_lines;
  std::int64_t tile_steps;

  Tracks(const ScanAxes& axes, std::int64_t capacity)
      : across(axes.inner.size > 1),
        sheets(across ? axes.outer : axes.inner),
        steps(axes.steps),
        lines(across ? axes.inner : axes.outer),
        track_lines(lines.size),
        tile_lines(lines.size),
        tile_steps(steps.size) {
    if (lines.size * steps.size > capacity || lines.size > kTrackLines) {
      cut_sheet(capacity);
    } else if (sheets.size > 1 && sheets.stride == steps.size * steps.stride) {
      track_sheets = capacity / (lines.size * steps.size);
      tile_steps *= track_sheets;
    }
  }

  bool is_one_tile() const {
    return sheets.size <= track_sheets && tile_lines == lines.size && tile_steps >= steps.size;
  }
  std::int64_t count() const { return divide_up(sheets.size, track_sheets) * divide_up(lines.size, track_lines); }

  Track operator[](std::int64_t number) const {
    const std::int64_t side_by_side = divide_up(lines.size, track_lines);
    const std::int64_t sheet = number / side_by_side * track_sheets;
    const std::int64_t line = number % side_by_side * track_lines;
    return {.offset = sheet * sheets.stride + line * lines.stride,
            .result_offset = sheet * sheets.result_stride + line * lines.result_stride,
            .lines = std::min(track_lines, lines.size - line),
            .steps = std::min(track_sheets, sheets.size - sheet) * steps.size};
  }

  /// Narrows tracks across columns until each thread has one. That does not change the order of any line's steps.
  void share_among(std::int64_t threads) {
    if (sheets.size >= threads * kLineMultiple) return;
    const std::int64_t side_by_side = divide_up(divide_up(lines.size, track_lines), threads) * threads;
    track_lines = divide_up(lines.size, side_by_side * kLineMultiple) * kLineMultiple;
  }

 private:
  /// A tile of a transposed input spans whole cache lines of it.
  void cut_sheet(std::int64_t capacity) {
    constexpr std::int64_t kTransposed = 32;
    const bool steps_are_closer = steps.spacing() < lines.spacing();
    if (across) {
      const std::int64_t least_steps = steps_are_closer && steps.size >= kTransposed ? kTransposed : kBandRows;
      track_lines = std::min(lines.size, kTrackLines);
      tile_lines = std::min(track_lines, capacity / least_steps);
      tile_steps = capacity / tile_lines / kBandRows * kBandRows;
    } else {
      const std::int64_t least_lines = steps_are_closer ? 1 : capacity / kRunElements;
      track_lines = std::min({std::max(capacity / steps.size, least_lines), lines.size, kTrackLines});
      tile_lines = track_lines;
      tile_steps =
          tile_lines * steps.size <= capacity ? steps.size : capacity / tile_lines / kRunElements * kRunElements;
    }
  }
};

}  // namespace opdock::cpu
