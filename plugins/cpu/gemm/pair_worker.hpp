// Products of bfloat16 by the processor's dot products, which take two terms at a time. Subnormals count as zero.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/matrix_product.hpp>

#include "gemm/blocks.hpp"
#include "gemm/dots.hpp"
#include "gemm/pairs.hpp"
#include "gemm/plan.hpp"
#include "gemm/tiles.hpp"
#include "simd.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

/// The order of each sum is set by `by_dots` and `depth_step`, which never depend on the thread count.
struct PairPlan : Blocks {
  bool by_dots;
  std::int64_t depth_step;  ///< even
  std::int64_t band;        ///< the rows that are packed, summed and rounded at a time

  explicit PairPlan(const BatchedProduct& batch) {
    const MatrixProduct<BFloat16> product = batch.at<BFloat16>(0);
    by_dots = suits_paired_dots(batch);
    // The rounding of the result hides that of far longer runs than float32 may have.
    depth_step = round_up(Cut::at_most(by_dots ? 8192 : 2048, product.depth, 32).longest(), 2);
    const std::int64_t widest = kPackedBytes / 2 / std::max<std::int64_t>(depth_step, 256);
    columns = by_dots ? Cut::at_most(512, product.columns, kDotColumns)
                      : Cut::at_most(widest / kPanel * kPanel, product.columns, kPanel);
    rows = Cut::at_most(depth_step < product.depth ? 576 : product.rows, product.rows, kTileRows<float>);
    const bool turns = product.left.column_stride != 1 || product.result.column_stride != 1;
    band = std::min<std::int64_t>(turns || by_dots ? 96 : 24, product.rows);
    const double cycles = cycles_of(batch.first, kFacts<BFloat16>) / 2;
    share_out(batch.count(), cycles * static_cast<double>(batch.count()), !by_dots);
  }

  static bool suits_paired_dots(const BatchedProduct& batch) {
    const MatrixProduct<BFloat16> product = batch.at<BFloat16>(0);
    return product.rows <= kMaxDotRows && product.depth >= 32 * product.rows &&
           has_paired_rows(product.right.transposed(), product.columns, product.depth);
  }

 private:
  static constexpr std::int64_t kPanel = kTileColumns<float>;
};

/// One thread's scratch memory and loops.
class PairWorker {
 public:
  PairWorker(const PairPlan& plan, std::int64_t depth, Scaling<float> scaling)
      : plan_(plan),
        scaling_(scaling),
        panel_stride_(plan.depth_step / 2 * kPanel),
        keeps_sums_(plan.depth_step < depth) {
    const std::int64_t width = round_up(plan.columns.longest(), kPanel);
    // The extra register keeps rows whose length is a power of two out of one set of the cache.
    sums_.row_stride = width + kWidth<float>;
    const std::int64_t left_stride = round_up(plan.depth_step / 2, kWidth<float>) + kWidth<float>;
    const std::int64_t for_panels = plan.by_dots ? 0 : width / kPanel * panel_stride_;
    const std::int64_t for_sums = (keeps_sums_ ? plan.rows.longest() : plan.band) * sums_.row_stride;
    const std::int64_t for_buffer = std::max(std::max(plan.band, kPanel) * left_stride, plan.band * sums_.row_stride);
    scratch_ = Tensor::allocate({for_panels + for_sums + for_buffer}, DType::float32);
    panels_ = scratch_.data<float>();
    sums_.data = panels_ + for_panels;
    buffer_ = {reinterpret_cast<BFloat16*>(sums_.data + for_sums), 2 * left_stride, 1};
  }

  /// Computes one block of the plan.
  void multiply(const MatrixProduct<BFloat16>& block) const {
    for (std::int64_t done = 0; done < block.depth; done += plan_.depth_step) {
      const std::int64_t depth = std::min(plan_.depth_step, block.depth - done);
      const Matrix<const BFloat16> right = block.right.from(done, 0);
      if (!plan_.by_dots) pack_pairs(right, depth, block.columns, panels_, panel_stride_, buffer_.data);
      for (std::int64_t row = 0; row < block.rows; row += plan_.band) {
        const std::int64_t rows = std::min(plan_.band, block.rows - row);
        const Matrix<const float> left = paired_rows(block.left.from(row, done), rows, depth, buffer_);
        const Matrix<float> sums = sums_.from(keeps_sums_ ? row : 0, 0);
        const Matrix<const float> earlier = done > 0 ? sums.read_only() : Matrix<const float>{};
        if (plan_.by_dots) {
          const Matrix<const Pair> pairs{reinterpret_cast<const Pair*>(right.data), 1, right.column_stride / 2};
          multiply_dots<Pair>({rows, block.columns, depth / 2, left, pairs, earlier, sums});
        } else {
          sum_by_tiles({rows, block.columns, divide_up(depth, 2), left, {panels_, kPanel, 1}, earlier, sums});
        }
        if (done + depth == block.depth)
          finish(sums, rows, block.columns, block.bias.from(row, 0), block.result.from(row, 0));
      }
    }
  }

 private:
  static constexpr std::int64_t kPanel = kTileColumns<float>;

  [[gnu::noinline]] void sum_by_tiles(const MatrixProduct<float>& band) const {
    multiply_rows<float, Pair>(band, panel_stride_, 0, RowsAhead(band));
  }

  /// Scales the sums, adds the bias, and rounds them. Whichever is not row-major passes through the buffer.
  [[gnu::noinline]] void finish(const Matrix<float> sums, std::int64_t rows, std::int64_t columns,
                                Matrix<const BFloat16> bias, const Matrix<BFloat16>& result) const {
    const Matrix<BFloat16> buffer{buffer_.data, round_up(columns, 2 * kWidth<float>), 1};
    if (bias.data != nullptr && bias.column_stride != 1) {
      convert_block(bias, buffer, rows, columns);
      bias = buffer.read_only();
    }
    const Matrix<BFloat16> target = result.column_stride == 1 ? result : buffer;
    const Vec<float> alpha = scaling_.alpha;
    const Vec<float> beta = scaling_.beta;
    for (std::int64_t row = 0; row < rows; ++row) {
      cpu::for_each_vector<float>(columns, [&](std::int64_t at, auto... left) OPDOCK_INLINED {
        Vec<float> values = alpha * load_elements(sums.at(row, 0) + at, left...);
        if (bias.data != nullptr) values = fma(beta, load_elements(bias.at(row, 0) + at, left...), values);
        store_elements(target.at(row, 0) + at, values, left...);
      });
    }
    if (result.column_stride != 1) convert_block(buffer.read_only(), result, rows, columns);
  }

  const PairPlan& plan_;
  Scaling<float> scaling_;
  std::int64_t panel_stride_;
  bool keeps_sums_;  ///< of the whole block, from one step of the depth to the next
  Tensor scratch_;
  float* panels_;
  Matrix<float> sums_{nullptr, 0, 1};
  Matrix<BFloat16> buffer_;
};

}  // namespace opdock::gemm::inline OPDOCK_ISA
