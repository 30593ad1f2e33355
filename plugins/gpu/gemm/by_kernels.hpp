// Choosing a shared kernel for a product, and cutting its depth for the error bound and to fill the device.
#pragma once

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <opdock/gpu/kernel.hpp>

#include "gemm/multiply.hpp"
#include "gemm/product.hpp"
#include "gemm/tiles.hpp"

namespace opdock::gpu {

class KernelProduct {
 public:
  KernelProduct(const Queue& queue, ScaledBatch& scaled) : queue_(queue), batch_(scaled.batch) {
    const Matrix<void>& result = batch_.first.result;
    if (std::abs(result.row_stride) < std::abs(result.column_stride) && batch_.first.rows > 1) batch_.transpose();
    product_.first = batch_.first;
    if (is_exactly(scaled.alpha, 0)) product_.first.depth = 0;
    visit_multiplied(scaled.result.dtype(), [&]<class T>() {
      element_bytes_ = sizeof(T);
      sum_dtype_ = dtype_of<Sum<T>>;
      product_.alpha = factor_of<Sum<T>>(first().depth == 0 ? Scalar(1) : scaled.alpha);
      product_.beta = factor_of<Sum<T>>(scaled.beta);
      dots_ = entry_of<Dots<T>>();
      total_ = entry_of<Total<T>>();
      constexpr int kSmall = sizeof(Sum<T>) < 16 ? 4 : 2;
      small_ = large_ = {entry_of<Tiles<T, kSmall>>(), kSmall};
      if constexpr (std::is_same_v<Sum<T>, float>) large_ = {entry_of<Tiles<T, 8>>(), 8};
    });
  }

  void run() {
    const auto dims = batch_.dims().first(std::min<std::size_t>(batch_.dims().size(), Product::kBatchRank));
    Dims shape{first().rows, first().columns};
    std::array<Dims, 4> strides{Dims{first().left.row_stride, 0}, Dims{0, first().right.column_stride},
                                Dims{first().bias.row_stride, first().bias.column_stride},
                                Dims{first().result.row_stride, first().result.column_stride}};
    for (const BatchDim& dim : dims) {
      shape.insert(0, dim.size);
      const std::array<std::int64_t, 4> steps{dim.left, dim.right, dim.bias, dim.result};
      for (std::size_t side = 0; side < steps.size(); ++side) strides[side].insert(0, steps[side]);
    }
    const Layout<4> layout(shape, {strides[0], strides[1], strides[2], strides[3]});
    product_.elements = decltype(product_.elements)(layout);
    product_.count = layout.numel();
    const std::int64_t matrices = product_.count / (first().rows * first().columns);

    for (std::int64_t index = 0; index < batch_.count(); index += matrices) {
      if (index > 0) move_to(index);
      const bool is_thin = std::min(first().rows, first().columns) <= 4 || first().rows * first().columns <= 256;
      is_thin || first().depth <= 4 ? run_dots(layout) : run_tiles(matrices);
    }
  }

 private:
  static constexpr int kThreads = kThreadsOf<Product>;

  struct TileKernel {
    Entry entry;
    int own;
  };

  template <class S>
  static Product::Factor factor_of(const Scalar& number) {
    Product::Factor factor{{}, is_exactly(number, 1)};
    const auto value = number.to<Element<dtype_of<S>>>();
    std::memcpy(&factor.bytes, &value, sizeof(value));
    return factor;
  }

  const MatrixProduct<void>& first() const { return product_.first; }

  void move_to(std::int64_t index) {
    visit_size(element_bytes_, [&]<class T>() {
      const MatrixProduct<T> matrices = batch_.at<T>(index);
      product_.first.left.data = matrices.left.data;
      product_.first.right.data = matrices.right.data;
      product_.first.bias.data = matrices.bias.data;
      product_.first.result.data = matrices.result.data;
    });
  }

  /// Whether every line of a factor starts on a pack.
  bool is_aligned_by_lines(const void* data, std::int64_t line_stride, std::int64_t BatchDim::* batch_stride) const {
    std::int64_t strides = line_stride;
    for (const BatchDim& dim : batch_.dims()) strides |= dim.*batch_stride;
    return is_aligned(data, kPackBytes) && strides * element_bytes_ % kPackBytes == 0;
  }

  /// Each segment but the last is a multiple of `unit` deep. Gives the memory for their sums.
  Tensor cut_depth(std::int64_t blocks, std::int64_t unit, std::int64_t shortest, std::int64_t longest) {
    const std::int64_t wanted = std::max<std::int64_t>(4 * queue_.multiprocessors() / blocks, 1);
    product_.segment_depth = divide_up(std::clamp(divide_up(first().depth, wanted), shortest, longest), unit) * unit;
    product_.segments = std::max<std::int64_t>(divide_up(first().depth, product_.segment_depth), 1);
    product_.segment_blocks = Divider(blocks);
    Tensor sums = product_.segments > 1 ? queue_.scratch({product_.segments, product_.count}, sum_dtype_) : Tensor();
    product_.partial_sums = sums.defined() ? sums.raw_data() : nullptr;
    return sums;
  }

  void add_segments() const {
    if (product_.segments == 1) return;
    const TeamProduct kernel{product_, Team::fitting(divide_up(product_.segments, 8), product_.count, 32, kThreads),
                             false};
    queue_.launch(divide_up(product_.count, kThreads / kernel.team.size()), total_, &kernel);
  }

  void run_dots(const Layout<4>& layout) {
    const std::int64_t left_step = first().left.column_stride;
    const std::int64_t right_step = first().right.row_stride;
    const bool packed =
        left_step == 1 && right_step == 1 &&
        is_aligned_by_lines(first().left.data, first().rows > 1 ? first().left.row_stride : 0, &BatchDim::left) &&
        is_aligned_by_lines(first().right.data, first().columns > 1 ? first().right.column_stride : 0,
                            &BatchDim::right);
    // Neighbouring threads take neighbouring elements if a factor's memory runs that way, and else share one.
    const Layout<4>::Dim inner = layout.rank() > 0 ? layout[layout.rank() - 1] : Layout<4>::Dim{1, {}};
    const auto runs_across = [](std::int64_t stride, std::int64_t step) {
      return stride != 0 && std::abs(stride) < std::abs(step);
    };
    const bool across = runs_across(inner.strides[Product::kLeft], left_step) ||
                        runs_across(inner.strides[Product::kRight], right_step);
    const std::int64_t turn = packed ? 2 * kPackBytes / element_bytes_ : 8;
    const Team team =
        Team::fitting(std::max<std::int64_t>(first().depth / (2 * turn), 1), across ? inner.size : 1, 32, kThreads);

    const std::int64_t blocks = divide_up(product_.count, kThreads / team.size());
    const Tensor sums =
        cut_depth(blocks, team.size() * turn, std::int64_t{team.size()} * 32, std::int64_t{team.size()} * kRunTerms);
    const TeamProduct kernel{product_, team, packed};
    queue_.launch(blocks * product_.segments, dots_, &kernel);
    add_segments();
  }

  FactorAccess access_of(const void* data, std::int64_t line_stride, std::int64_t depth_stride,
                         std::int64_t BatchDim::* batch_stride) const {
    const bool along_depth = depth_stride == 1 || (line_stride != 1 && std::abs(depth_stride) < std::abs(line_stride));
    return {along_depth, (along_depth ? depth_stride : line_stride) == 1 &&
                             is_aligned_by_lines(data, along_depth ? line_stride : depth_stride, batch_stride)};
  }

  void run_tiles(std::int64_t matrices) {
    const auto tiles_along = [](std::int64_t size, const TileKernel& kernel) {
      return divide_up(size, std::int64_t{kTileThreads} * kernel.own);
    };
    const bool fills_large =
        std::min(first().rows, first().columns) > kTileThreads * small_.own &&
        matrices * tiles_along(first().rows, large_) * tiles_along(first().columns, large_) >= queue_.multiprocessors();
    const TileKernel& chosen = fills_large ? large_ : small_;
    const std::int64_t across = tiles_along(first().columns, chosen);
    const std::int64_t tiles = across * tiles_along(first().rows, chosen);
    const Tensor sums = cut_depth(matrices * tiles, kTileDepth, kRunTerms, kRunTerms * kRunTerms / 2);
    const TiledProduct kernel{
        product_, Divider(tiles), Divider(across),
        access_of(first().left.data, first().left.row_stride, first().left.column_stride, &BatchDim::left),
        access_of(first().right.data, first().right.column_stride, first().right.row_stride, &BatchDim::right)};
    queue_.launch(matrices * tiles * product_.segments, chosen.entry, &kernel);
    add_segments();
  }

  const Queue& queue_;
  BatchedProduct& batch_;
  Product product_{};
  std::int64_t element_bytes_ = 0;
  DType sum_dtype_{};
  Entry dots_{};
  Entry total_{};
  TileKernel small_{};
  TileKernel large_{};
};

}  // namespace opdock::gpu
