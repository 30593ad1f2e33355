// Blocks of pairs of vectors, whose components are laid out in rows so that each lane has a pair of its own.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <opdock/families/vector_pairs.hpp>
#include <opdock/parallel.hpp>

#include "batch.hpp"
#include "gemm/elements.hpp"
#include "simd.hpp"
#include "tile_views.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

using gemm::kWidth;
using gemm::load_elements;
using gemm::store_elements;

inline constexpr std::int64_t kPairBufferBytes = 16 << 10;

/// As `for_each_vector`, for complex elements too.
template <class T, class Step>
OPDOCK_LANEWISE void for_each_register(std::int64_t count, Step step) {
  std::int64_t index = 0;
  for (; index + kWidth<T> <= count; index += kWidth<T>) step(index);
  if (index < count) step(index, count - index);
}

/// The result and the two inputs, cut into blocks of pairs.
class PairBlocks {
 public:
  /// Each has a row for each component, and a column for each pair.
  using Sides = std::array<OpdockTile, 3>;
  using Compute = void (*)(const Sides& sides, std::int64_t count, std::int64_t length);

  PairBlocks(const VectorPairs& pairs, const std::array<const Tensor*, 3>& tensors, IntSpan result_strides,
             std::int64_t result_step)
      : tensors_(tensors), steps_{result_step, pairs.left_step, pairs.right_step}, length_(pairs.length) {
    for (int dim = pairs.shape.rank() - 1; dim >= 0; --dim) {
      batch_.add(pairs.shape[dim], {result_strides[dim], pairs.left_strides[dim], pairs.right_strides[dim]});
    }
    run_ = batch_.take_run(64);
  }

  std::int64_t run_length() const { return run_.size; }
  /// Whether an input's components lie closer together than its vectors do. The inputs are the sides 1 and 2.
  bool is_compact(int side) const {
    return run_.strides[side] == 0 || std::abs(steps_[side]) <= std::abs(run_.strides[side]);
  }
  bool has_compact_vectors() const { return is_compact(1) && is_compact(2); }

  void run(std::int64_t widest, Compute compute) const {
    const std::int64_t size = size_of(tensors_[1]->dtype());
    const std::int64_t across = divide_up(run_.size, widest);
    const std::int64_t width = divide_up(run_.size, across);
    parallel_for(batch_.count() * across, grain_for(4 * width * length_ * size),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t task = begin; task < end; ++task) {
                     const auto offsets = batch_.offsets(task / across);
                     const std::int64_t first = task % across * width;
                     Sides sides;
                     for (std::size_t side = 0; side < sides.size(); ++side) {
                       const OpdockTile all{tensors_[side]->raw_data(), steps_[side], run_.strides[side],
                                            to_c(tensors_[side]->dtype())};
                       sides[side] = from_cell(advanced(all, offsets[side]), 0, first);
                     }
                     if (first < run_.size) compute(sides, std::min(width, run_.size - first), length_);
                   }
                 });
  }

 private:
  std::array<const Tensor*, 3> tensors_;
  std::array<std::int64_t, 3> steps_;
  std::int64_t length_;
  Batch<3> batch_;
  Batch<3>::Dim run_;
};

/// Unlike an array of std::complex, it is not zeroed.
template <class T>
struct PairBuffer {
  alignas(kCacheLineBytes) std::array<std::byte, kPairBufferBytes> bytes;
  T* data() { return reinterpret_cast<T*>(bytes.data()); }

  /// Where rows of `count` adjacent T are: in the tile itself, or else here.
  Matrix<T> place(const OpdockTile& tile, std::int64_t count) {
    const bool is_direct = tile.dtype == to_c(dtype_of<T>) && tile.column_stride == 1;
    return is_direct ? Matrix<T>{static_cast<T*>(tile.data), tile.row_stride, 1} : Matrix<T>{data(), count, 1};
  }

  Matrix<T> read(const OpdockTile& tile, std::int64_t rows, std::int64_t count) {
    const Matrix<T> placed = place(tile, count);
    if (placed.data == data()) copy_block(tile, tile_of(placed), rows, count);
    return placed;
  }

  void write(const OpdockTile& tile, std::int64_t rows, std::int64_t count) {
    copy_block(tile_of(Matrix<T>{data(), count, 1}), tile, rows, count);
  }
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
