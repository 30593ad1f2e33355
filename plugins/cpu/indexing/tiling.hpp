// How a walk through indices is cut into tiles, and shared among threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <opdock/families/indexing.hpp>
#include <opdock/parallel.hpp>

#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

/// The most positions in a tile whose indices or elements pass through a buffer.
inline constexpr std::int64_t kBufferedPositions = 1024;

/// Where the loads of a tile would wait for memory, unless they are prefetched.
enum class Misses : std::uint8_t { nowhere, between_rows, everywhere };

/// The positions of a walk whose coordinate along `dim` is in [begin, end).
struct Part {
  int dim;
  std::int64_t begin;
  std::int64_t end;
};

/// Rows and columns of positions. Each stands for a slice of `length` elements, which share their indices.
struct Tile {
  std::int64_t count() const { return rows * columns; }

  Dims origin;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t length;
};

/// The strides of one tensor within a tile.
struct Steps {
  std::int64_t row;
  std::int64_t column;
  std::int64_t slice;
};

/// Positions that can meet at one element keep their order.
class Tiling {
 public:
  /// If `converts`, the dense elements pass through a buffer.
  Tiling(const IndexedWalk& walked, std::int64_t element_size, bool converts = false)
      : walk(walked), element_size_(element_size) {
    for (const IndexedWalk::Index& index : walk.indices()) {
      targets_ *= index.range.size;
      widest_step_ = std::max(widest_step_, std::abs(index.step));
    }
    has_slices_ = !converts && suits_slices(walk.rank() - 1);
    column_ = walk.rank() - (has_slices_ ? 2 : 1);
    const std::int64_t capacity = converts || !has_plain_index() ? kBufferedPositions : INT64_MAX / 2;
    width_ = std::min(size_along(column_), capacity);
    height_ = size_along(column_ - 1);
    if (walk.count <= kBufferedPositions) return;
    if (targets_ * slice_length() * element_size_ > kFarBytes) misses_ = Misses::everywhere;
    if (!has_slices_ && column_ > 0) shape_for_cache();
    height_ = std::min(height_, capacity / width_);
  }

  bool has_slices() const { return has_slices_; }
  std::int64_t slice_length() const { return has_slices_ ? walk.shape[column_ + 1] : 1; }
  /// How many values the indices can have together.
  std::int64_t targets() const { return targets_; }
  Misses misses() const { return misses_; }
  /// Whether the indices can be followed where they lie.
  bool has_plain_index() const {
    return walk.indices().size() == 1 && walk.indices()[0].tensor->dtype() == DType::int64;
  }

  Steps steps(const std::int64_t* strides, std::int64_t unit = 1) const {
    return {column_ > 0 ? strides[column_ - 1] * unit : 0, column_ >= 0 ? strides[column_] * unit : 0,
            has_slices_ ? strides[column_ + 1] * unit : 0};
  }

  std::int64_t offset(const Tile& tile, const std::int64_t* strides) const {
    std::int64_t sum = 0;
    for (int dim = 0; dim < walk.rank(); ++dim) sum += tile.origin[dim] * strides[dim];
    return sum;
  }

  /// In the unit of kBytesPerThread.
  std::int64_t work() const {
    return (walk.count * element_size_ * 2) + (walk.count / slice_length() * (misses_ == Misses::nowhere ? 24 : 96));
  }

  /// The dimension along which threads best share the work, or -1. For a write, they must not meet at an element.
  int dim_to_share(bool writes) const {
    int best = -1;
    for (int dim = 0; dim < walk.rank(); ++dim) {
      const std::int64_t span = walk.shape[dim] * std::abs(walk.indexed_strides[dim]) * element_size_;
      const bool cuts_slices = has_slices_ && dim > column_;
      if (writes && span < (cuts_slices ? kLeastSharedSliceBytes : kLeastSharedBytes)) continue;
      if (has_strips_ && dim == column_) return dim;
      if (best < 0 || (walk.shape[best] < kAmpleSize && walk.shape[dim] > walk.shape[best])) best = dim;
    }
    return best;
  }

  Part whole() const { return {0, 0, walk.shape[0]}; }

  /// Calls `body(part)` on each thread's share along `dim`.
  template <class Body>
  void share(int dim, const Body& body) const {
    parallel_for(walk.shape[dim], grain_for(work() / walk.shape[dim]),
                 [&](std::int64_t begin, std::int64_t end) { body(Part{dim, begin, end}); });
  }

  template <class Visit>
  void for_each_tile(const Part& part, Visit visit) const {
    const auto begin = [&](int dim) { return dim == part.dim ? part.begin : 0; };
    const auto end = [&](int dim) { return dim == part.dim ? part.end : size_along(dim); };
    Tile tile;
    for (int dim = 0; dim < walk.rank(); ++dim) tile.origin.push_back(begin(dim));
    tile.length = has_slices_ ? end(column_ + 1) - begin(column_ + 1) : 1;
    const auto stride = [&](int dim) {
      if (dim == column_) return width_;
      return dim == column_ - 1 ? height_ : 1;
    };
    const auto extent = [&](int dim) { return dim < 0 ? 1 : std::min(stride(dim), end(dim) - tile.origin[dim]); };
    for (int level = 0; level >= 0;) {
      tile.rows = extent(column_ - 1);
      tile.columns = extent(column_);
      visit(tile);
      for (level = column_; level >= 0; --level) {
        const int dim = has_strips_ && level >= column_ - 1 ? (2 * column_) - 1 - level : level;
        tile.origin[dim] += stride(dim);
        if (tile.origin[dim] < end(dim)) break;
        tile.origin[dim] = begin(dim);
      }
    }
  }

  const IndexedWalk& walk;

 private:
  /// Indices that range over more than this mostly go to memory.
  static constexpr std::int64_t kFarBytes = 4 << 20;
  static constexpr std::int64_t kStripBytes = 2 << 20;
  static constexpr std::int64_t kFirstCacheBytes = 24 << 10;
  static constexpr std::int64_t kSecondCacheBytes = 512 << 10;
  static constexpr std::int64_t kLeastSharedBytes = 1024;
  /// The processor loads ahead, and so would take the part of a shorter slice that another thread writes.
  static constexpr std::int64_t kLeastSharedSliceBytes = 64 << 10;
  /// A dimension of this size divides evenly enough among threads.
  static constexpr std::int64_t kAmpleSize = 64;
  static constexpr std::int64_t kShortestStridedSlice = 32;

  std::int64_t size_along(int dim) const { return dim < 0 ? 1 : walk.shape[dim]; }

  bool suits_slices(int dim) const {
    const std::int64_t stride = std::abs(walk.indexed_strides[dim]);
    if (stride == 0 || !walk.repeats_indices(dim)) return false;
    if (walk.indexed_strides[dim] == 1 && walk.dense_strides[dim] == 1) return true;
    return walk.shape[dim] >= kShortestStridedSlice && (stride <= widest_step_ || dim == 0);
  }

  /// Where indices run along one of the last two dimensions and the other is free, a tile is so shaped that what it can
  /// reach stays in the cache for the tiles that follow.
  void shape_for_cache() {
    const std::int64_t row_stride = std::abs(walk.indexed_strides[column_ - 1]);
    const std::int64_t line = kCacheLineBytes / element_size_;
    if (row_stride == 0 && walk.indexed_strides[column_] != 0) {
      const std::int64_t column_bytes = targets_ * element_size_;
      // Columns that lie apart take a line for every element, which only the first-level cache gives quickly.
      const bool lie_apart = std::abs(walk.indexed_strides[column_]) > widest_step_;
      const std::int64_t room = lie_apart ? kFirstCacheBytes : kStripBytes;
      const std::int64_t fitting = std::max(room / column_bytes / line, std::int64_t{1}) * line;
      has_strips_ = size_along(column_) * column_bytes > std::min(room, kSecondCacheBytes) &&
                    size_along(column_) >= 2 * line && size_along(column_ - 1) * 4 > targets_;
      if (!has_strips_) return;
      width_ = std::min(width_, fitting);
      if (misses_ == Misses::nowhere && walk.count * element_size_ > kSecondCacheBytes / 2)
        misses_ = Misses::between_rows;
    } else if (row_stride != 0 && row_stride < widest_step_ && targets_ * kCacheLineBytes > kFirstCacheBytes) {
      height_ = line;
      width_ = std::min<std::int64_t>(width_, 64);
    }
  }

  std::int64_t element_size_;
  std::int64_t targets_ = 1;
  std::int64_t widest_step_ = 0;
  bool has_slices_;
  bool has_strips_ = false;  ///< whether tiles go down narrow strips of columns
  int column_;               ///< the dimension along a tile's rows; -1 if the walk has none but that of the slices
  std::int64_t width_;
  std::int64_t height_;
  Misses misses_ = Misses::nowhere;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
