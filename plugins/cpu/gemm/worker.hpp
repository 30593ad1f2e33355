// One thread's share of a product: its scratch memory, and the loops that pack blocks and feed them to a kernel.
#pragma once

#include <opdock/families/matrix_product.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "gemm/convert.hpp"
#include "gemm/dots.hpp"
#include "gemm/flat_tiles.hpp"
#include "gemm/plan.hpp"
#include "gemm/tiles.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

template <class T>
class Worker {
  using S = Sum<T>;

 public:
  explicit Worker(const Plan& plan) : plan_(plan), panel_stride_(plan.depth_step * kTileColumns<S>) {
    const std::int64_t rows = plan.rows.longest();
    const std::int64_t columns = plan.columns.longest();
    // The extra register keeps rows whose length is a power of two out of one set of the cache.
    left_.row_stride = round_up(plan.packed_depth(), kWidth<S>) + kWidth<S>;
    sums_.row_stride = round_up(columns, kWidth<S>) + kWidth<S>;
    const std::int64_t for_left = plan.packs_left ? std::min(rows, kPackedRows) * left_.row_stride : 0;
    const std::int64_t for_right = plan.packs_right ? packed_right_elements(plan) : 0;
    const std::int64_t for_sums = plan.buffers_sums ? rows * sums_.row_stride : 0;
    if (for_left + for_right + for_sums == 0) return;
    scratch_ = Tensor::allocate({for_left + for_right + for_sums}, dtype_of<S>);
    left_.data = static_cast<S*>(scratch_.raw_data());
    panels_ = left_.data + for_left;
    sums_.data = panels_ + for_right;
  }

  /// Computes one block of the plan, whose bias and result are of T or of its sums.
  template <class R>
  void multiply(const MatrixProduct<T, R>& block) const {
    Matrix<S> sums = sums_;
    if constexpr (kIsOwnSum<R>) {
      if (!plan_.buffers_sums) sums = block.result;
    }
    Matrix<const S> bias{};
    if (block.has_bias()) bias = as_sums(block.bias, block.rows, block.columns, block.bias.column_stride != 1, sums);
    sum({block.rows, block.columns, block.depth, block.left, block.right, bias, sums});
    if (plan_.buffers_sums) convert_block(sums.read_only(), block.result, block.rows, block.columns);
  }

 private:
  [[gnu::noinline]] void sum(const MatrixProduct<T, S>& block) const {
    if constexpr (!std::is_integral_v<S>) {
      if (block.depth > kMostAddedSums * plan_.depth_step) return sum_in_parts(block);
    }
    if constexpr (kIsRealFloat<T>) {
      if (plan_.by_bands) return sum_by_bands(block);
    }
    MatrixProduct<T, S> slice = block;
    std::int64_t done = 0;
    do {
      slice.depth = std::min(plan_.depth_step, block.depth - done);
      slice.left = block.left.from(0, done);
      slice.right = block.right.from(done, 0);
      if (plan_.by_dots) {
        sum_by_dots(slice);
      } else {
        sum_by_tiles(slice);
      }
      slice.bias = block.result.read_only();
      done += slice.depth;
    } while (done < block.depth);
  }

  static std::int64_t packed_right_elements(const Plan& plan) {
    if (plan.by_dots) return kDotColumns * round_up(plan.depth_step, kWidth<S>);
    return round_up(plan.columns.longest(), kTileColumns<S>) * plan.depth_step;
  }

  /// Adds up the sums of long parts of the depth, each of which may in turn have parts.
  [[gnu::noinline]] void sum_in_parts(const MatrixProduct<T, S>& block) const {
    std::int64_t length = plan_.depth_step;
    while (length < divide_up(block.depth, kMostAddedSums)) length *= kMostAddedSums;
    MatrixProduct<T, S> part = block;
    part.depth = length;
    sum(part);

    const Tensor scratch = Tensor::allocate({block.rows, block.columns}, dtype_of<S>);
    part.bias = {};
    part.result = {scratch.data<S>(), block.columns, 1};
    for (std::int64_t done = length; done < block.depth; done += length) {
      part.depth = std::min(length, block.depth - done);
      part.left = block.left.from(0, done);
      part.right = block.right.from(done, 0);
      sum(part);
      for (std::int64_t row = 0; row < block.rows; ++row) {
        for (std::int64_t column = 0; column < block.columns; ++column) {
          *block.result.at(row, column) += *part.result.at(row, column);
        }
      }
    }
  }

  void sum_by_dots(const MatrixProduct<T, S>& slice) const {
    if constexpr (std::is_same_v<T, double>) {
      if (slice.rows == 1 && slice.columns == 1 && plan_.packs_left && plan_.packs_right) {
        const double total = strided_dot(slice.left, slice.right, slice.depth);
        *slice.result.data = slice.has_bias() ? total + *slice.bias.data : total;
        return;
      }
    }
    const Matrix<const S> left = as_sums(slice.left, slice.rows, slice.depth, plan_.packs_left, left_);
    if (!plan_.packs_right) {
      return multiply_dots<T>({slice.rows, slice.columns, slice.depth, left, slice.right, slice.bias, slice.result});
    }
    const Matrix<T> gathered{reinterpret_cast<T*>(panels_), 1, round_up(slice.depth, kWidth<S>)};
    for (std::int64_t column = 0; column < slice.columns; column += kDotColumns) {
      const std::int64_t columns = std::min<std::int64_t>(kDotColumns, slice.columns - column);
      convert_block(slice.right.from(0, column), gathered, slice.depth, columns);
      multiply_dots<T>({slice.rows, columns, slice.depth, left, gathered.read_only(), slice.bias.from(0, column),
                        slice.result.from(0, column)});
    }
  }

  /// A band takes one row of `right` from each of several long runs, which memory serves faster than adjacent rows.
  void sum_by_bands(const MatrixProduct<T, S>& block) const {
    const Matrix<const S> left = as_sums(block.left, block.rows, block.depth, plan_.packs_left, left_);
    // An odd number keeps the runs out of one set of the cache.
    const std::int64_t bands = divide_up(block.depth, plan_.depth_step) | 1;
    for (std::int64_t band = 0; band < bands; ++band) {
      multiply_flat_tiles<T>({block.rows,
                              block.columns,
                              divide_up(block.depth - band, bands),
                              {left.at(0, band), left.row_stride, left.column_stride * bands},
                              {block.right.at(band, 0), block.right.row_stride * bands, 1},
                              band == 0 ? block.bias : block.result.read_only(),
                              block.result});
    }
  }

  void sum_by_tiles(const MatrixProduct<T, S>& slice) const {
    const Matrix<const S> right = pack_right(slice);
    const std::int64_t step = plan_.packs_left ? kPackedRows : slice.rows;
    for (std::int64_t row = 0; row < slice.rows; row += step) {
      const std::int64_t rows = std::min(step, slice.rows - row);
      const Matrix<const S> left = as_sums(slice.left.from(row, 0), rows, slice.depth, plan_.packs_left, left_);
      multiply_tiles<S>(
          {rows, slice.columns, slice.depth, left, right, slice.bias.from(row, 0), slice.result.from(row, 0)},
          plan_.packs_right && !plan_.streams ? panel_stride_ : kTileColumns<S>);
    }
  }

  /// Gives the first panel.
  Matrix<const S> pack_right(const MatrixProduct<T, S>& slice) const {
    if (!plan_.packs_right || plan_.streams) {
      return as_sums(slice.right, slice.depth, slice.columns, plan_.packs_right,
                     {panels_, round_up(slice.columns, kWidth<S>), 1});
    }
    // Row-major memory is read a few whole rows at a time, which the processor can prefetch.
    const std::int64_t step = runs_along_rows(slice.right) ? kPackedBand : slice.depth;
    for (std::int64_t row = 0; row < slice.depth; row += step) {
      const Matrix<const T> band = slice.right.from(row, 0);
      const std::int64_t rows = std::min(step, slice.depth - row);
      Matrix<S> panel{panels_ + row * kTileColumns<S>, kTileColumns<S>, 1};
      if (band.column_stride == 1) {
        split_into_panels<kTileColumns<S>>(band, rows, slice.columns, panel.data, panel_stride_);
        continue;
      }
      for (std::int64_t column = 0; column < slice.columns; column += kTileColumns<S>, panel.data += panel_stride_) {
        convert_block(band.from(0, column), panel, rows, std::min(kTileColumns<S>, slice.columns - column));
      }
    }
    return {panels_, kTileColumns<S>, 1};
  }

  const Plan& plan_;
  std::int64_t panel_stride_;
  Tensor scratch_;
  Matrix<S> left_{nullptr, 0, 1};
  S* panels_ = nullptr;
  Matrix<S> sums_{nullptr, 0, 1};
};

}  // namespace opdock::gemm::inline OPDOCK_ISA
