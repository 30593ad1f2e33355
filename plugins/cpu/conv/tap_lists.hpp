// For each tap, the windows of a block in which it is not on padding. Windows are numbered through the batch.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <opdock/families/convolution.hpp>
#include <span>
#include <vector>

namespace opdock::cpu {

inline constexpr std::int64_t kMostListedTaps = 72;

/// The image of a window, and then its position along each axis.
inline std::array<std::int64_t, kMaxWindowRank + 1> place_of(const Convolution& conv, std::int64_t window) {
  const auto& [deep, down, across] = conv.window.axes;
  const std::int64_t row = window / across.count;
  return {row / down.count / deep.count, row / down.count % deep.count, row % down.count, window % across.count};
}

class TapLists {
 public:
  TapLists(const Convolution& conv, WindowRange windows)
      : windows_(windows),
        room_(windows.size() + 8),
        corners_(windows.size() + conv.taps()),
        lists_(conv.taps() * room_) {
    const auto& [deep, down, across] = conv.window.axes;
    const std::array<std::int64_t, kMaxWindowRank>& strides = conv.input.cells;
    for (std::int64_t tap = 0; tap < conv.taps(); ++tap) {
      const std::int64_t line = tap / across.kernel;
      offsets_[tap] = line / down.kernel * deep.dilation * strides[0] +
                      line % down.kernel * down.dilation * strides[1] +
                      tap % across.kernel * across.dilation * strides[2];
    }
    for (std::int64_t first = 0, count = 0; first < windows.size(); first += count) {
      const auto [image, z, y, x] = place_of(conv, windows.begin + first);
      count = std::min(windows.size() - first, across.count - x);
      const std::int64_t corner = image * conv.input.outer + deep.cell(z) * strides[0] + down.cell(y) * strides[1];
      for (std::int64_t each = 0; each < count; ++each)
        corners_[first + each] = corner + across.cell(x + each) * strides[2];
      add_row(conv.window, deep.taps_inside(z), down.taps_inside(y), {x, x + count}, first - x);
    }
    // Tiles take four to six windows. Other counts are made up with the tap's own spare window, after the block's.
    for (std::int64_t tap = 0; tap < conv.taps(); ++tap) {
      const auto spare = static_cast<std::uint16_t>(windows.size() + tap);
      corners_[spare] = -offsets_[tap];
      std::int64_t& count = counts_[tap];
      while (count > 0 && (count < 4 || count == 7)) lists_[tap * room_ + count++] = spare;
    }
  }

  WindowRange windows() const { return windows_; }
  /// By window, the offset in the input of the cell under its first tap.
  const std::int64_t* corners() const { return corners_.data(); }
  /// From a window's corner.
  std::int64_t offset_of(std::int64_t tap) const { return offsets_[tap]; }
  /// Numbered from the block's first.
  std::span<const std::uint16_t> windows_of(std::int64_t tap) const {
    return std::span(lists_).subspan(tap * room_, counts_[tap]);
  }

 private:
  void add_row(const Window& window, WindowRange layers, WindowRange lines, WindowRange columns, std::int64_t shift) {
    const auto& [deep, down, across] = window.axes;
    for (std::int64_t step = 0; step < across.kernel; ++step) {
      const WindowRange inside = across.windows_inside(step);
      const std::int64_t begin = std::max(inside.begin, columns.begin);
      const std::int64_t count = std::max<std::int64_t>(std::min(inside.end, columns.end) - begin, 0);
      for (std::int64_t layer = layers.begin; layer < layers.end; ++layer) {
        for (std::int64_t line = lines.begin; line < lines.end; ++line) {
          const std::int64_t tap = (layer * down.kernel + line) * across.kernel + step;
          std::uint16_t* const end = &lists_[tap * room_ + counts_[tap]];
          std::iota(end, end + count, static_cast<std::uint16_t>(begin + shift));
          counts_[tap] += count;
        }
      }
    }
  }

  WindowRange windows_;
  std::int64_t room_;
  std::vector<std::int64_t> corners_;
  std::vector<std::uint16_t> lists_;
  std::array<std::int64_t, kMostListedTaps> offsets_{};
  std::array<std::int64_t, kMostListedTaps> counts_{};
};

}  // namespace opdock::cpu
