// A batch of matrix products, shared among threads.
#pragma once

#include <opdock/families/matrix_product.hpp>
#include <opdock/interop.hpp>
#include <opdock/parallel.hpp>

#include <cstdint>
#include <utility>

#include "gemm/plan.hpp"
#include "gemm/short_rows.hpp"
#include "gemm/tiny.hpp"
#include "gemm/worker.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

inline constexpr std::int64_t kSmallSize = 32;

/// Whether the tile kernel can take the product as it lies, and would be done before a plan could help.
inline bool is_small(const MatrixProduct<void>& product) {
  return product.rows <= kSmallSize && product.columns <= kSmallSize && product.depth <= kSmallSize &&
         (product.columns >= 4 || product.rows * product.depth <= 128) && product.right.column_stride == 1 &&
         product.result.column_stride == 1 && (!product.has_bias() || product.bias.column_stride == 1);
}

/// A `finish` is called with the row, column, rows and columns of each block, on the thread that made it.
template <class T, class... Finish>
void multiply_in_blocks(const BatchedProduct& batch, const Plan& plan, const Finish&... finish) {
  const std::int64_t blocks = plan.blocks();
  parallel_for(batch.count() * blocks, plan.grain, [&](std::int64_t begin, std::int64_t end) {
    const Worker<T> worker(plan);
    for (std::int64_t task = begin; task < end; ++task) {
      MatrixProduct<T> product = batch.at<T>(blocks == 1 ? task : task / blocks);
      std::pair<std::int64_t, std::int64_t> corner;
      if (blocks > 1) corner = keep_block(product, plan, task % blocks);
      worker.multiply(product);
      (finish(corner.first, corner.second, product.rows, product.columns), ...);
    }
  });
}

/// Sums each segment of the depth by itself, and then adds those sums in order.
template <class T>
void multiply_in_segments(const MatrixProduct<T>& whole, const Plan& plan) {
  using S = Sum<T>;
  const std::int64_t stride = round_up(whole.rows * whole.columns, kWidth<S>);
  const Tensor scratch = Tensor::allocate({plan.segments.count, stride}, dtype_of<S>);
  const Matrix<S> totals{static_cast<S*>(scratch.raw_data()), whole.columns, 1};
  if (whole.has_bias()) convert_block(whole.bias, totals, whole.rows, whole.columns);

  parallel_for(plan.segments.count * plan.blocks(), plan.grain, [&](std::int64_t begin, std::int64_t end) {
    const Worker<T> worker(plan);
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t segment = task / plan.blocks();
      const std::int64_t start = plan.segments.start(segment);
      MatrixProduct<T, S> product{whole.rows,
                                  whole.columns,
                                  plan.segments.start(segment + 1) - start,
                                  whole.left.from(0, start),
                                  whole.right.from(start, 0),
                                  segment == 0 && whole.has_bias() ? totals.read_only() : Matrix<const S>{},
                                  {totals.data + segment * stride, whole.columns, 1}};
      keep_block(product, plan, task % plan.blocks());
      worker.multiply(product);
    }
  });

  for (std::int64_t index = 0; index < stride; index += kWidth<S>) {
    const std::int64_t count = std::min(kWidth<S>, whole.rows * whole.columns - index);
    Register<S> total = 0;
    for (std::int64_t segment = 0; segment < plan.segments.count; ++segment) {
      total += load_elements(totals.data + segment * stride + index, count);
    }
    store_elements(totals.data + index, total);
  }
  convert_block(totals.read_only(), whole.result, whole.rows, whole.columns);
}

template <class T>
[[gnu::noinline]] void multiply_by_plan(BatchedProduct& batch) {
  if (is_better_transposed(batch.first, kFacts<T>)) batch.transpose();
  Plan plan(batch, kFacts<T>);
  Tensor dense_left;
  if (kIsOwnSum<T> && plan.packs_left && batch.first.rows > kPackedRows && plan.columns.count > 2 &&
      batch.count() == 1) {
    // Each block of columns would pack `left` anew.
    const Matrix<const T> left = batch.at<T>(0).left;
    dense_left = contiguous(
        from_memory(left.data, {batch.first.rows, batch.first.depth}, {left.row_stride, left.column_stride}));
    batch.first.left = {dense_left.raw_data(), batch.first.depth, 1};
    plan.packs_left = false;
  }
  if (plan.segments.count > 1) {
    multiply_in_segments(batch.at<T>(0), plan);
  } else {
    multiply_in_blocks<T>(batch, plan);
  }
}

template <class T>
[[gnu::noinline]] void multiply_small_batch(const BatchedProduct& batch) {
  parallel_for(batch.count(), grain_for(cycles_of(batch.first, kFacts<T>)), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) multiply_tiles(batch.at<T>(index));
  });
}

/// T is a floating, complex or unsigned type.
template <class T>
OPDOCK_LANEWISE void multiply(BatchedProduct& batch) {
  if constexpr (kParts<T> == 1) {
    const auto fills_registers = [&] {
      return kIsOwnSum<T> && batch.first.columns % kWidth<T> == 0 && is_small(batch.first);
    };
    if (is_tiny(batch) && !fills_registers()) return multiply_tiny_batch<T>(batch);
  }
  if constexpr (kIsOwnSum<T>) {
    if (is_small(batch.first)) {
      batch.dims().empty() ? multiply_tiles(batch.at<T>(0)) : multiply_small_batch<T>(batch);
      return;
    }
  }
  if constexpr (kParts<T> == 1 && !kIsShortInteger<T>) {
    if (has_few_short_rows<T>(batch)) return multiply_row_by_row<T>(batch, {});
  }
  multiply_by_plan<T>(batch);
}

}  // namespace opdock::gemm::inline OPDOCK_ISA
