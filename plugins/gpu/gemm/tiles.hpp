// The product of larger matrices. A block computes a square tile, and each thread keeps a square of it in registers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/gpu/kernel.hpp>
#include <type_traits>

#include "gemm/product.hpp"

namespace opdock::gpu {

/// The threads along each side of a tile, and the terms that it takes through shared memory at a time.
inline constexpr int kTileThreads = 16;
inline constexpr int kTileDepth = 16;

/// How a factor is read. Its lines are the rows of `left`, or the columns of `right`.
struct FactorAccess {
  bool along_depth;  ///< a thread's elements are neighbours in depth, rather than in their lines
  bool packed;       ///< they are adjacent, and aligned
};

struct TiledProduct : Product {
  Divider matrix_tiles;
  Divider tiles_across;
  FactorAccess left_access;
  FactorAccess right_access;
};

/// Each thread has `Own` by `Own` elements.
template <class T, int Own>
struct Tiles : TiledProduct {
  using S = Sum<T>;
  static constexpr int kResidentBlocks = sizeof(S) * Own * Own > 64 ? 1 : 2;
  static constexpr int kSide = kTileThreads * Own;
  /// A thread's lines come in groups of one pack, so that neighbouring threads read neighbouring packs.
  static constexpr int kGroup = std::min(kPackSize<S>, Own);
  static constexpr int kPitch = kSide + kPackSize<S>;
  using Slice = S[kTileDepth * kPitch];

  /// One pair of slices is multiplied while the next is filled.
  struct Shared {
    alignas(kPackBytes) Slice left[2];
    alignas(kPackBytes) Slice right[2];
  };

  /// A thread's part in bringing one factor into shared memory.
  struct Reader {
    const T* next;
    std::int64_t element_stride;
    std::int64_t slice_stride;
    FactorAccess access;
    int line;
    int term;
    int lines_left;

    OPDOCK_GPU Reader(Thread thread, const T* corner, std::int64_t lines, std::int64_t line_stride,
                      std::int64_t depth_stride, FactorAccess how)
        : element_stride(how.along_depth ? depth_stride : line_stride),
          slice_stride(kTileDepth * depth_stride),
          access(how),
          line(how.along_depth ? thread.index / (kTileDepth / Own) : thread.index % kTileThreads * Own),
          term(how.along_depth ? thread.index % (kTileDepth / Own) * Own : thread.index / kTileThreads),
          lines_left(static_cast<int>(lines < kSide ? lines : kSide) - line) {
      next = corner + line * line_stride + term * depth_stride;
    }

    /// Zeros stand for whatever lies past the edges.
    OPDOCK_GPU Pack<T, Own> read(int depth) {
      const int terms_left = depth - term;
      const int along = access.along_depth ? terms_left : lines_left;
      const int present = terms_left > 0 && lines_left > 0 ? along : 0;
      Pack<T, Own> elements;
      if (access.packed && present >= Own) {
        constexpr int kLoaded = kPackSize<T> < Own ? kPackSize<T> : Own;
        OPDOCK_UNROLL
        for (int start = 0; start < Own; start += kLoaded) {
          const Pack<T, kLoaded> loaded = load_pack<kLoaded>(next + start);
          OPDOCK_UNROLL
          for (int each = 0; each < kLoaded; ++each) elements[start + each] = loaded[each];
        }
      } else {
        OPDOCK_UNROLL
        for (int each = 0; each < Own; ++each) elements[each] = each < present ? next[each * element_stride] : T{};
      }
      next += slice_stride;
      return elements;
    }

    OPDOCK_GPU void write(S* slice, const Pack<T, Own>& elements) const {
      S* const first_slot = slice + term * kPitch + line;
      OPDOCK_UNROLL
      for (int start = 0; start < Own; start += kGroup) {
        Pack<S, kGroup> sums;
        OPDOCK_UNROLL
        for (int each = 0; each < kGroup; ++each) sums[each] = convert<S>(elements[start + each]);
        if (access.along_depth) {
          OPDOCK_UNROLL
          for (int each = 0; each < kGroup; ++each) first_slot[(start + each) * kPitch] = sums[each];
        } else {
          store_pack(first_slot + start, sums);
        }
      }
    }
  };

  OPDOCK_GPU static int line_of(int position, int own) {
    return (own / kGroup * kTileThreads + position) * kGroup + own % kGroup;
  }

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const Divider::Result segment = segment_blocks.divide(thread.block);
    const Divider::Result matrix = matrix_tiles.divide(segment.remainder);
    const Divider::Result tile = tiles_across.divide(matrix.remainder);
    const std::int64_t row = tile.quotient * kSide;
    const std::int64_t column = tile.remainder * kSide;
    const std::int64_t start = segment.quotient * segment_depth;
    const std::int64_t corner = (matrix.quotient * first.rows + row) * first.columns + column;
    const auto offsets = elements.at(corner);

    Reader left(thread, static_cast<const T*>(first.left.data) + offsets[kLeft] + start * first.left.column_stride,
                first.rows - row, first.left.row_stride, first.left.column_stride, left_access);
    Reader right(thread, static_cast<const T*>(first.right.data) + offsets[kRight] + start * first.right.row_stride,
                 first.columns - column, first.right.column_stride, first.right.row_stride, right_access);
    const int depth = static_cast<int>(std::min(first.depth - start, std::int64_t{segment_depth}));
    const int down = thread.index / kTileThreads;
    const int across = thread.index % kTileThreads;

    S sums[Own * Own]{};
    S totals[Own * Own]{};
    Pack<T, Own> next_left = left.read(depth);
    Pack<T, Own> next_right = right.read(depth);
    OPDOCK_NO_UNROLL
    for (int done = 0; done < depth; done += kTileDepth) {
      const int turn = done / kTileDepth % 2;
      left.write(shared.left[turn], next_left);
      right.write(shared.right[turn], next_right);
      sync_block();
      next_left = left.read(depth - done - kTileDepth);
      next_right = right.read(depth - done - kTileDepth);
      multiply_slices(shared.left[turn] + down * kGroup, shared.right[turn] + across * kGroup, sums);
      if (!std::is_integral_v<S> && (done + kTileDepth) % kRunTerms == 0) {
        OPDOCK_UNROLL
        for (int each = 0; each < Own * Own; ++each) {
          totals[each] += sums[each];
          sums[each] = 0;
        }
      }
    }

    // The sums pass through shared memory a row each at a time, which keeps this loop short and its writes adjacent.
    OPDOCK_UNROLL
    for (int own = 0; own < Own; ++own) {
      sync_block();
      OPDOCK_UNROLL
      for (int each = 0; each < Own; ++each) {
        shared.left[0][down * kPitch + line_of(across, each)] = totals[own * Own + each] + sums[own * Own + each];
      }
      sync_block();
      const int line = line_of(down, own);
      OPDOCK_NO_UNROLL
      for (int at = across; at < kSide && at < first.columns - column && line < first.rows - row; at += kTileThreads) {
        const S sum = shared.left[0][down * kPitch + at];
        if (segments > 1) {
          static_cast<S*>(partial_sums)[segment.quotient * count + corner + line * first.columns + at] = sum;
        } else {
          finish<T>(offsets[kBias] + line * first.bias.row_stride + at * first.bias.column_stride,
                    offsets[kResult] + line * first.result.row_stride + at * first.result.column_stride, sum);
        }
      }
    }
  }

  OPDOCK_GPU static void multiply_slices(const S* left, const S* right, S (&sums)[Own * Own]) {
    constexpr int kUnrolled = 4;
    OPDOCK_NO_UNROLL
    for (int first_term = 0; first_term < kTileDepth; first_term += kUnrolled) {
      OPDOCK_UNROLL
      for (int term = first_term; term < first_term + kUnrolled; ++term) {
        Pack<S, kGroup> lefts[Own / kGroup];
        Pack<S, kGroup> rights[Own / kGroup];
        OPDOCK_UNROLL
        for (int group = 0; group < Own / kGroup; ++group) {
          lefts[group] = load_pack<kGroup>(left + term * kPitch + group * kTileThreads * kGroup);
          rights[group] = load_pack<kGroup>(right + term * kPitch + group * kTileThreads * kGroup);
        }
        OPDOCK_UNROLL
        for (int each = 0; each < Own * Own; ++each) {
          const int row = each / Own;
          const int column = each % Own;
          sums[each] =
              multiply_add(lefts[row / kGroup][row % kGroup], rights[column / kGroup][column % kGroup], sums[each]);
        }
      }
    }
  }
};

}  // namespace opdock::gpu
