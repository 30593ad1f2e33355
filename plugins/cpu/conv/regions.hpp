// The results of a convolution, transposed or not, sorted into regions in which the same taps lie on the input. A 3 by
// 3 filter with padding gives nine: the inside, four edges and four corners.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/convolution.hpp>
#include <span>
#include <vector>

namespace opdock::cpu {

/// Evenly spaced numbers.
struct Steps {
  std::int64_t first;
  std::int64_t step;

  std::int64_t operator[](std::int64_t index) const { return first + index * step; }
};

/// A region along one axis. Cells are offsets in the input.
struct Side {
  std::int64_t count;
  Steps results;
  Steps cells;  ///< under each result's first tap
  std::int64_t tap_count;
  Steps taps;
  std::int64_t tap_cell_step;

  /// Which of its results lie in [begin, end).
  WindowRange within(std::int64_t begin, std::int64_t end) const {
    const auto before = [&](std::int64_t limit) {
      if (limit <= results.first) return std::int64_t{0};
      return limit > results[count - 1] ? count : divide_up(limit - results.first, results.step);
    };
    return {before(begin), before(end)};
  }
};

/// One result: its number within a block, and the cell under its first tap.
struct Place {
  std::int64_t row;
  std::int64_t cell;
};

/// The part of a region in one block.
struct Region {
  std::array<const Side*, kMaxWindowRank> sides;
  std::span<const Place> places;
  bool has_first;  ///< whether it starts with the first result of the whole region
};

/// Results are numbered through the batch, and a block is a range of those numbers.
class Regions {
 public:
  explicit Regions(const Convolution& conv) : images_{conv.batch, {0, 1}, {0, conv.input.outer}, 1, {}, 0} {
    sides_.reserve(16);
    for (int along = 0; along < kMaxWindowRank; ++along) {
      const WindowAxis& axis = conv.window.axes[along];
      sizes_[along] = axis.*conv.result_sizes();
      const std::int64_t stride = conv.input.cells[along];
      if (!conv.transposed) add_sides(axis, {0, 1}, {0, 1}, stride);
      for (std::int64_t first = 0; conv.transposed && first < std::min(axis.stride, axis.size); ++first) {
        const Phase phase(axis, first);
        if (phase.first_tap < 0) {
          sides_.push_back({phase.axis.count, {first, axis.stride}, {}, 0, {}, 0});
        } else {
          add_sides(phase.axis, {first, axis.stride}, {phase.first_tap, phase.tap_step}, stride);
        }
      }
      ends_[along + 1] = sides_.size();
    }
  }

  std::int64_t results() const { return images_.count * sizes_[0] * sizes_[1] * sizes_[2]; }
  std::int64_t count() const { return std::ssize(sides_of(0)) * std::ssize(sides_of(1)) * std::ssize(sides_of(2)); }

  /// Lists the regions that reach into `block`. `places` has room for its results.
  void list(WindowRange block, Place* places, std::vector<Region>& regions) const {
    regions.clear();
    for (const Side& deep : sides_of(0)) {
      for (const Side& down : sides_of(1)) {
        for (const Side& across : sides_of(2)) {
          Place* const first = places;
          add_places<0>({&images_, &deep, &down, &across}, block, {-block.begin, 0}, places);
          if (places == first) continue;
          const std::int64_t start = (deep.results[0] * sizes_[1] + down.results[0]) * sizes_[2] + across.results[0];
          regions.push_back({{&deep, &down, &across}, {first, places}, start >= block.begin});
        }
      }
    }
  }

 private:
  std::span<const Side> sides_of(int along) const {
    return std::span(sides_).subspan(ends_[along], ends_[along + 1] - ends_[along]);
  }

  /// The windows of `axis` are the `results`, and its taps the filter's `taps`.
  void add_sides(const WindowAxis& axis, Steps results, Steps taps, std::int64_t stride) {
    const std::int64_t whole_end = axis.windows_inside(axis.kernel - 1).end;
    for (std::int64_t window = 0, end = 0; window < axis.count; window = end) {
      const WindowRange inside = axis.taps_inside(window);
      end = inside.size() == axis.kernel ? whole_end : window + 1;
      sides_.push_back({end - window,
                        {results[window], results.step},
                        {inside.size() > 0 ? axis.cell(window, inside.begin) * stride : 0,
                         end - window > 1 ? axis.stride * stride : 0},
                        inside.size(),
                        {taps[inside.begin], taps.step},
                        inside.size() > 1 ? axis.dilation * stride : 0});
    }
  }

  /// `origin` is the place at which the axes from `Along` on are all zero, where the batch is the first axis.
  template <int Along>
  void add_places(const std::array<const Side*, kMaxWindowRank + 1>& sides, WindowRange block, Place origin,
                  Place*& places) const {
    const Side side = *sides[Along];
    if constexpr (Along == kMaxWindowRank) {
      const auto [begin, end] = side.within(-origin.row, block.size() - origin.row);
      for (std::int64_t at = begin; at < end; ++at)
        *places++ = {origin.row + side.results[at], origin.cell + side.cells[at]};
    } else {
      std::int64_t inner = 1;
      for (int later = Along; later < kMaxWindowRank; ++later) inner *= sizes_[later];
      const auto [begin, end] = side.within(-origin.row / inner, divide_up(block.size() - origin.row, inner));
      for (std::int64_t at = begin; at < end; ++at) {
        add_places<Along + 1>(sides, block, {origin.row + side.results[at] * inner, origin.cell + side.cells[at]},
                              places);
      }
    }
  }

  Side images_;
  std::array<std::int64_t, kMaxWindowRank> sizes_{};  ///< of the result
  std::vector<Side> sides_;
  std::array<std::size_t, kMaxWindowRank + 1> ends_{};  ///< of each axis's sides
};

}  // namespace opdock::cpu
