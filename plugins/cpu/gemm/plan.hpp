// Choosing, from sizes and strides, the kernel for a product and how it is cut up for the caches and the threads.
#pragma once

#include <opdock/families/matrix_product.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include "gemm/blocks.hpp"
#include "gemm/dots.hpp"
#include "gemm/tiles.hpp"
#include "work.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// What a plan must know of an element type.
struct ElementFacts {
  std::int64_t sum_bytes;
  std::int64_t width;
  std::int64_t parts;
  bool is_own_sum;
  bool is_real_float;
};
template <class T>
inline constexpr ElementFacts kFacts{sizeof(Sum<T>), kWidth<T>, kParts<T>, kIsOwnSum<T>, kIsRealFloat<T>};

inline constexpr std::int64_t kFirstLevelBytes = 32 << 10;
/// A packed block of `right` takes about half of the second-level cache.
inline constexpr std::int64_t kPackedBytes = kHas32Registers ? 512 << 10 : 256 << 10;
/// The rows of `left` that are packed at a time: whole tiles, and whole registers.
inline constexpr std::int64_t kPackedRows = 48;
/// And likewise of a row-major `right`.
inline constexpr std::int64_t kPackedBand = 8;
inline constexpr std::int64_t kMaxDotRows = 16;
inline constexpr std::int64_t kMaxStreamedRows = 8;
inline constexpr std::int64_t kMaxSegments = 64;
/// The most terms that a tile adds one after another.
inline constexpr std::int64_t kLongestRun = 384;
/// No more sums than this are added one after another, which bounds the rounding error at any depth.
inline constexpr std::int64_t kMostAddedSums = 256;

/// Rough cycles for one product: its multiplications, and reading and writing its matrices.
inline double cycles_of(const MatrixProduct<void>& product, const ElementFacts& element) {
  const auto rows = static_cast<double>(product.rows);
  const auto columns = static_cast<double>(product.columns);
  const auto depth = static_cast<double>(product.depth);
  const double per_term = static_cast<double>(element.parts) / static_cast<double>(2 * element.width);
  const double per_element = static_cast<double>(element.sum_bytes) / 32;
  return 30 + rows * columns * depth * per_term + (rows * depth + depth * columns + rows * columns) * per_element;
}

/// Whether the elements of a row lie closer to each other than those of a column.
template <class T>
bool runs_along_rows(const Matrix<T>& matrix) {
  return matrix.column_stride == 1 || std::abs(matrix.column_stride) < std::abs(matrix.row_stride);
}

inline bool suits_dots(const MatrixProduct<void>& product) {
  if (product.depth < 2 || (product.columns > 1 && !runs_along_rows(product.right.transposed()))) return false;
  return product.rows == 1 || (product.rows <= kMaxDotRows && product.depth >= 16 * product.rows);
}

/// Registers run along the columns, so a narrow product or a column-major result is better computed transposed.
inline bool is_better_transposed(const MatrixProduct<void>& product, const ElementFacts& element) {
  const auto wastes_lanes = [&](const MatrixProduct<void>& narrow) {
    return narrow.columns < narrow.rows && narrow.columns <= std::max<std::int64_t>(element.width / 2, 1) &&
           (runs_along_rows(narrow.left.transposed()) || suits_dots(narrow.transposed()));
  };
  if (wastes_lanes(product)) return true;
  if (product.rows == 1 && product.columns == 1) return product.right.row_stride != 1;
  return product.result.column_stride != 1 && product.result.row_stride == 1 && !wastes_lanes(product.transposed());
}

/// The order of each sum is set by `by_dots`, `by_bands`, `segments` and `depth_step`, which never depend on the thread
/// count.
struct Plan : Blocks {
  bool by_dots;
  bool streams;           ///< `right` is read a few whole rows at a time, and never laid out in panels
  bool by_bands = false;  ///< it streams from where it lies, through flat tiles
  bool packs_left;
  bool packs_right = false;
  bool buffers_sums;        ///< sums are made in scratch memory, and then converted into the result
  std::int64_t depth_step;  ///< the terms that are summed before they join the rest
  Cut segments;             ///< of the depth; each has sums of its own

  Plan(const BatchedProduct& batch, const ElementFacts& element) : by_dots(suits_dots(batch.first)) {
    const MatrixProduct<void>& product = batch.first;
    streams = !by_dots && product.rows <= kMaxStreamedRows && runs_along_rows(product.right);
    buffers_sums = !element.is_own_sum || (!by_dots && product.result.column_stride != 1);
    packs_left = !element.is_own_sum || product.left.column_stride != 1;
    segments = {product.depth, 64, 1};
    rows = {product.rows, 6, 1};
    const bool has_small_result = product.rows * product.columns <= 4096;
    if (by_dots) {
      packs_right = product.right.row_stride != 1;
      // One row is bound by the memory, which likes long runs. More rows must stay in the cache.
      depth_step = Cut::at_most((product.rows == 1 ? 512 : 192) * element.width, product.depth, 16).longest();
      columns = Cut::at_most(1024, product.columns, kDotColumns);
    } else if (streams) {
      stream_right(product, element);
    } else {
      block_right(product, element);
    }
    if (batch.count() == 1) {
      if (streams && product.columns >= 256 && product.columns <= 8192) {
        cut_depth(std::min<std::int64_t>(128 * product.rows, 384));
      } else if (has_small_result) {
        // Each segment's sums pass from one core to another, so there are few until they are long.
        cut_depth(std::clamp<std::int64_t>(product.depth / 8, 2048, 32768 / (product.rows * product.columns) + 2048));
      }
    }
    depth_step = std::max<std::int64_t>(std::min(depth_step, segments.longest()), 1);
    share_out(batch.count() * segments.count, cycles_of(product, element) * static_cast<double>(batch.count()),
              !by_dots && !by_bands);
  }

  /// The terms of each row of `left` that are packed at a time.
  std::int64_t packed_depth() const {
    return by_bands ? std::min(segments.longest(), kMostAddedSums * depth_step) : depth_step;
  }

 private:
  /// Few rows use each element of `right` too seldom to pay for panels.
  void stream_right(const MatrixProduct<void>& product, const ElementFacts& element) {
    by_bands =
        element.is_real_float && product.right.column_stride == 1 && product.columns > 2 * kTileVectors * element.width;
    packs_right = !by_bands && (!element.is_own_sum || product.right.column_stride != 1);
    // Sums are written again and again, and beside another thread's they would pass to and fro between the caches.
    buffers_sums |= by_bands && product.depth >= 64;
    const std::int64_t longest = packs_right ? 512 : kFirstLevelBytes / element.sum_bytes / product.rows;
    columns = Cut::at_most(longest, product.columns, 2 * element.width);
    const std::int64_t runs = product.rows > 2 ? 12 : 8;
    depth_step = product.columns <= 2 * kTileVectors * element.width ? 64 : runs;
  }

  void block_right(const MatrixProduct<void>& product, const ElementFacts& element) {
    const bool stays_cached =
        product.depth * std::abs(product.right.row_stride) * element.sum_bytes <= kFirstLevelBytes;
    packs_right = !element.is_own_sum || product.right.column_stride != 1 || !stays_cached;
    depth_step = Cut::at_most(std::min(kLongestRun, 4096 / element.sum_bytes), product.depth, 16).longest();
    const std::int64_t longest = kPackedBytes / element.sum_bytes / std::max<std::int64_t>(depth_step, 128);
    columns = Cut::at_most(longest, product.columns, 2 * element.width);
    if (buffers_sums) rows = Cut::at_most(516, product.rows, rows.unit);
  }

  void cut_depth(std::int64_t shortest) {
    if (segments.size < 2 * shortest) return;
    const auto count = static_cast<std::uint64_t>(std::min(segments.size / shortest, kMaxSegments));
    segments.count = static_cast<std::int64_t>(std::bit_floor(count));
  }
};

}  // namespace opdock::gemm::inline OPDOCK_ISA
