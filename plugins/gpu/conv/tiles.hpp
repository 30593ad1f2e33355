// A convolution as the product of its filters and a matrix of windows, which is gathered a slice at a time.
#pragma once

#include <cmath>
#include <cstdint>
#include <opdock/gpu/kernel.hpp>

#include "conv/windows.hpp"
#include "gemm/tiles.hpp"

namespace opdock::gpu {

struct TiledWindows : Windows {
  static constexpr int kOwn = 4;
  static constexpr int kSide = kTileThreads * kOwn;
  static constexpr std::int64_t kMostTerms = kRunTerms * kRunTerms / 2;

  struct Term {
    std::int64_t channel;
    std::int64_t taps[kMaxWindowRank];
  };

  int depth;
  bool by_tap;  ///< neighbouring terms are channels of one tap, as suits channels-last images
  Divider neighbours;
  Divider kernels[kMaxWindowRank];
  Divider tiles_down;
  Divider tiles_across;

  explicit TiledWindows(const Windows& windows)
      : Windows(windows),
        depth(static_cast<int>(conv.channels * conv.taps())),
        by_tap(conv.input.channel == 1),
        neighbours(by_tap ? conv.channels : conv.taps()),
        tiles_down(divide_up(conv.filters, kSide)),
        tiles_across(divide_up(count, kSide)) {
    for (int axis = 0; axis < kMaxWindowRank; ++axis) kernels[axis] = Divider(conv.window.axes[axis].kernel);
  }

  std::int64_t blocks() const { return conv.groups * tiles_down.divisor() * tiles_across.divisor(); }

  OPDOCK_GPU Term term_of(int number) const {
    const Divider::Result parts = neighbours.divide(number);
    const Divider::Result across = kernels[2].divide(by_tap ? parts.quotient : parts.remainder);
    const Divider::Result down = kernels[1].divide(across.quotient);
    return {by_tap ? parts.remainder : parts.quotient, {down.quotient, down.remainder, across.remainder}};
  }
};

/// A block computes 64 filters by 64 windows. Of each slice a thread fetches one term of four filters, and one of four
/// windows.
template <class T>
struct WindowTiles : TiledWindows {
  using S = Wide<T>;
  using Square = Tiles<T, kOwn>;
  static constexpr int kResidentBlocks = 1;
  static constexpr int kPitch = Square::kPitch;
  static constexpr int kSlice = kTileDepth * kPitch;

  /// Two pairs of slices, of which one is multiplied while the next is filled. In the end it holds the tile.
  struct Shared {
    alignas(kPackBytes) S elements[4 * kSlice];
  };

  /// Zeros stand for whatever lies past the edges.
  OPDOCK_GPU Pack<T, kOwn> read_weights(std::int64_t group, std::int64_t first_filter, int number) const {
    const Term term = term_of(number < depth ? number : 0);
    std::int64_t offset = group * conv.weight.group + term.channel * conv.weight.channel;
    OPDOCK_UNROLL
    for (int axis = 0; axis < kMaxWindowRank; ++axis) offset += term.taps[axis] * conv.weight.cells[axis];
    Pack<T, kOwn> weights;
    OPDOCK_UNROLL
    for (int each = 0; each < kOwn; ++each) {
      const std::int64_t filter = first_filter + each * kTileThreads;
      const bool exists = number < depth && filter < conv.filters;
      weights[each] = exists ? static_cast<const T*>(conv.weight.data)[offset + filter * conv.weight.outer] : T{};
    }
    return weights;
  }

  /// Each of `corners` has the offset of its image, and the cells under its first tap.
  OPDOCK_GPU Pack<T, kOwn> read_cells(const Place (&corners)[kOwn], int number) const {
    const Term term = term_of(number < depth ? number : 0);
    Pack<T, kOwn> cells;
    OPDOCK_UNROLL
    for (int each = 0; each < kOwn; ++each) {
      bool exists = number < depth;
      std::int64_t offset = corners[each].image + term.channel * conv.input.channel;
      OPDOCK_UNROLL
      for (int axis = 0; axis < kMaxWindowRank; ++axis) {
        const std::int64_t cell = corners[each].at[axis] + term.taps[axis] * conv.window.axes[axis].dilation;
        exists = exists && is_inside(axis, cell);
        offset += (exists ? cell : 0) * conv.input.cells[axis];
      }
      cells[each] = exists ? static_cast<const T*>(conv.input.data)[offset] : T{};
    }
    return cells;
  }

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const Divider::Result rows = tiles_down.divide(thread.block);
    const Divider::Result columns = tiles_across.divide(rows.quotient);
    const std::int64_t group = columns.quotient;
    const std::int64_t first_filter = rows.remainder * kSide;
    const std::int64_t first_window = columns.remainder * kSide;
    const int down = thread.index / kTileThreads;
    const int across = thread.index % kTileThreads;
    const int cell_term = by_tap ? across : down;
    const int cell_line = by_tap ? down : across;

    Place corners[kOwn];
    OPDOCK_UNROLL
    for (int each = 0; each < kOwn; ++each) {
      const std::int64_t window = first_window + cell_line + each * kTileThreads;
      const Place place = place_of(window < count ? window : 0);
      corners[each].image = group * conv.input.group + place.image * conv.input.outer;
      OPDOCK_UNROLL
      for (int axis = 0; axis < kMaxWindowRank; ++axis)
        corners[each].at[axis] = conv.window.axes[axis].cell(place.at[axis]);
    }

    S sums[kOwn * kOwn]{};
    S totals[kOwn * kOwn]{};
    Pack<T, kOwn> weights = read_weights(group, first_filter + down, across);
    Pack<T, kOwn> cells = read_cells(corners, cell_term);
    OPDOCK_NO_UNROLL
    for (int done = kTileDepth; done < depth + kTileDepth; done += kTileDepth) {
      S* const left = shared.elements + done / kTileDepth % 2 * 2 * kSlice;
      S* const right = left + kSlice;
      OPDOCK_UNROLL
      for (int each = 0; each < kOwn; ++each) {
        left[across * kPitch + down + each * kTileThreads] = widen(weights[each]);
        right[cell_term * kPitch + cell_line + each * kTileThreads] = widen(cells[each]);
      }
      sync_block();
      weights = read_weights(group, first_filter + down, done + across);
      cells = read_cells(corners, done + cell_term);
      Square::multiply_slices(left + down * Square::kGroup, right + across * Square::kGroup, sums);
      if (done % kRunTerms != 0) continue;
      OPDOCK_UNROLL
      for (int each = 0; each < kOwn * kOwn; ++each) {
        totals[each] += sums[each];
        sums[each] = 0;
      }
    }

    sync_block();
    OPDOCK_UNROLL
    for (int each = 0; each < kOwn * kOwn; ++each) {
      const int slot = Square::line_of(down, each / kOwn) * kPitch + Square::line_of(across, each % kOwn);
      shared.elements[slot] = totals[each] + sums[each];
    }
    sync_block();
    write_tile(thread, shared, group, first_filter, first_window);
  }

  /// Neighbouring threads write neighbouring results.
  OPDOCK_GPU void write_tile(Thread thread, const Shared& shared, std::int64_t group, std::int64_t first_filter,
                             std::int64_t first_window) const {
    OPDOCK_NO_UNROLL
    for (int index = thread.index; index < kSide * kSide; index += kTileThreads * kTileThreads) {
      const int row = conv.result.channel == 1 ? index % kSide : index / kSide;
      const int column = conv.result.channel == 1 ? index / kSide : index % kSide;
      if (first_filter + row >= conv.filters || first_window + column >= count) continue;
      const Place place = place_of(first_window + column);
      S sum = shared.elements[row * kPitch + column];
      // It may have come from a weight that is not finite, times padding that is no term.
      if (skips_padding && std::isnan(sum)) sum = sum_of<T>(group, first_filter + row, place);
      finish<T>(group, first_filter + row, place, sum);
    }
  }
};

}  // namespace opdock::gpu
