// Attention for many queries. A block takes a square tile of scores at a time, and builds up its softmax as it goes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "attention/heads.hpp"
#include "gemm/tiles.hpp"

namespace opdock::gpu {

struct TiledAttention : AttentionCall {
  Divider query_tiles;
  Divider column_chunks;
  FactorAccess query_access;
  FactorAccess key_access;
  FactorAccess value_access;
};

/// A row of kTileThreads shares kOwn queries. Each thread has kOwn of their keys, and kOwn columns of each half of a
/// chunk of their results.
template <class T>
struct AttendByTiles : TiledAttention {
  using Real = Wide<T>;
  static constexpr int kResidentBlocks = 1;
  static constexpr int kOwn = kPackSize<Real>;
  using Square = Tiles<T, kOwn>;
  using Reader = typename Square::Reader;
  static constexpr int kSide = Square::kSide;
  static constexpr int kChunk = 2 * kSide;

  struct Shared {
    alignas(kPackBytes) typename Square::Slice left;
    alignas(kPackBytes) typename Square::Slice right;
    alignas(kPackBytes) Real weights[kSide * Square::kPitch];  ///< a row for each key
  };

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const Divider::Result chunk = column_chunks.divide(thread.block);
    const Divider::Result tile = query_tiles.divide(chunk.quotient);
    const auto offsets = heads.at(tile.quotient);
    // Causal tiles with the most keys start first.
    const std::int64_t first_row = (query_tiles.divisor() - 1 - tile.remainder) * kSide;
    const std::int64_t first_column = chunk.remainder * kChunk;
    const int down = thread.index / kTileThreads * kOwn;
    const int across = thread.index % kTileThreads * kOwn;

    Real sums[2][kOwn * kOwn]{};
    Real totals[kOwn]{};
    Real peaks[kOwn];
    OPDOCK_UNROLL
    for (Real& peak : peaks) peak = no_peak<Real>();

    const std::int64_t visible = is_causal && first_row + kSide < keys ? first_row + kSide : keys;
    OPDOCK_NO_UNROLL
    for (std::int64_t first_key = 0; first_key < visible; first_key += kSide) {
      Real scores[kOwn * kOwn]{};
      multiply_keys(thread, shared, offsets, first_row, first_key, scores);
      OPDOCK_UNROLL
      for (int own = 0; own < kOwn; ++own) {
        const std::int64_t row = first_row + down + own;
        Real peak = peaks[own];
        OPDOCK_UNROLL
        for (int each = 0; each < kOwn; ++each) {
          const std::int64_t column = first_key + across + each;
          Real& entry = scores[own * kOwn + each];
          entry = row < queries && column < keys ? score<T>(entry, offsets[kMask], row, column) : hidden<Real>();
          peak = std::fmax(peak, entry);
        }
        peak = merge_row(peak, [](Real a, Real b) { return std::fmax(a, b); });
        const Real decay = std::exp(peaks[own] - peak);
        peaks[own] = peak;
        totals[own] *= decay;
        OPDOCK_UNROLL
        for (int each = 0; each < kOwn; ++each) {
          const Real weight = std::exp(scores[own * kOwn + each] - peak);
          shared.weights[(across + each) * Square::kPitch + down + own] = weight;
          totals[own] += weight;
          sums[0][own * kOwn + each] *= decay;
          sums[1][own * kOwn + each] *= decay;
        }
      }
      OPDOCK_UNROLL
      for (int half = 0; half < 2; ++half) {
        const std::int64_t column = first_column + half * kSide;
        if (column < width) add_values(thread, shared, offsets[kValue], first_key, column, sums[half]);
      }
    }

    store_tile(offsets[kResult], first_row + down, first_column + across, sums, totals);
  }

 private:
  /// Merges one value from each thread that shares these queries.
  template <class Merge>
  OPDOCK_GPU static Real merge_row(Real value, Merge merge) {
    OPDOCK_UNROLL
    for (int lane = 1; lane < kTileThreads; lane *= 2) value = merge(value, shuffle_xor(value, lane));
    return value;
  }

  OPDOCK_GPU void store_tile(std::int64_t head, std::int64_t first_row, std::int64_t first_column,
                             const Real (&sums)[2][kOwn * kOwn], const Real (&totals)[kOwn]) const {
    OPDOCK_UNROLL
    for (int own = 0; own < kOwn; ++own) {
      const Real total = merge_row(totals[own], [](Real a, Real b) { return a + b; });
      OPDOCK_UNROLL
      for (int each = 0; each < 2 * kOwn; ++each) {
        const std::int64_t column = first_column + each / kOwn * kSide + each % kOwn;
        if (first_row + own < queries && column < width) {
          store<T>(head, first_row + own, column, sums[each / kOwn][own * kOwn + each % kOwn], total);
        }
      }
    }
  }

  /// It waits for the block at least once, so the last tile's weights have then been read.
  OPDOCK_GPU void multiply_keys(Thread thread, Shared& shared, const Strides& offsets, std::int64_t first_row,
                                std::int64_t first_key, Real (&scores)[kOwn * kOwn]) const {
    Reader left(thread, static_cast<const T*>(query) + offsets[kQuery] + first_row * row_strides[kQuery],
                queries - first_row, row_strides[kQuery], column_strides[kQuery], query_access);
    Reader right(thread, static_cast<const T*>(key) + offsets[kKey] + first_key * row_strides[kKey], keys - first_key,
                 row_strides[kKey], column_strides[kKey], key_access);
    int terms = static_cast<int>(depth);
    OPDOCK_NO_UNROLL
    do {
      const Pack<T, kOwn> next_left = left.read(terms);
      const Pack<T, kOwn> next_right = right.read(terms);
      sync_block();
      left.write(shared.left, next_left);
      right.write(shared.right, next_right);
      sync_block();
      Square::multiply_slices(shared.left + thread.index / kTileThreads * kOwn,
                              shared.right + thread.index % kTileThreads * kOwn, scores);
      terms -= kTileDepth;
    } while (terms > 0);
  }

  /// A tile's terms are added to one another first, or the rounding error would grow with every key.
  OPDOCK_GPU void add_values(Thread thread, Shared& shared, std::int64_t head, std::int64_t first_key,
                             std::int64_t column, Real (&sums)[kOwn * kOwn]) const {
    Reader values(
        thread, static_cast<const T*>(value) + head + first_key * row_strides[kValue] + column * column_strides[kValue],
        width - column, column_strides[kValue], row_strides[kValue], value_access);
    const int count = keys - first_key < kSide ? static_cast<int>(keys - first_key) : kSide;
    Real run[kOwn * kOwn]{};
    OPDOCK_NO_UNROLL
    for (int done = 0; done < count; done += kTileDepth) {
      const Pack<T, kOwn> next = values.read(count - done);
      sync_block();
      values.write(shared.right, next);
      sync_block();
      Square::multiply_slices(shared.weights + done * Square::kPitch + thread.index / kTileThreads * kOwn,
                              shared.right + thread.index % kTileThreads * kOwn, run);
    }
    OPDOCK_UNROLL
    for (int each = 0; each < kOwn * kOwn; ++each) sums[each] += run[each];
  }
};

}  // namespace opdock::gpu
