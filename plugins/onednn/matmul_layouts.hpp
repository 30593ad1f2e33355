// A batch of matrix products as oneDNN describes it, for the kernels and the fuser.
#pragma once

#include <opdock/families/matrix_product.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "runtime.hpp"

namespace opdock::onednn {

inline constexpr std::int64_t kMinSize = 64;
inline constexpr std::int64_t kMinTerms = 1 << 21;

/// Whether the rows of a matrix are contiguous and follow one another without overlap.
template <class T>
bool is_row_major(const Matrix<T>& matrix, std::int64_t rows, std::int64_t columns) {
  return matrix.column_stride == 1 && (rows == 1 || matrix.row_stride >= columns) &&
         rows * matrix.row_stride <= kMaxElements;
}

inline bool is_plain(const Matrix<const void>& matrix, std::int64_t rows, std::int64_t columns) {
  return is_row_major(matrix, rows, columns) || is_row_major(matrix.transposed(), columns, rows);
}

/// Whether oneDNN is the faster, though it packs the right factor in each call.
inline bool is_large(const BatchedProduct& batch) {
  const MatrixProduct<void>& first = batch.first;
  return std::min({first.rows, first.columns, first.depth}) >= kMinSize &&
         batch.count() * first.rows * first.columns >= kMinTerms / first.depth;
}

inline bool can_describe(const BatchedProduct& batch) {
  const auto& [rows, columns, depth, left, right, bias, result] = batch.first;
  const auto is_plain_dim = [](const BatchDim& dim) {
    return dim.left >= 0 && dim.right >= 0 && dim.left + dim.right > 0 && dim.bias == 0 && dim.result > 0;
  };
  return depth <= kMaxDepth && is_plain(left, rows, depth) && is_plain(right, depth, columns) &&
         is_row_major(result, rows, columns) &&
         (!batch.first.has_bias() || ((rows == 1 || bias.row_stride == 0) && bias.column_stride == 1)) &&
         batch.dims().size() + 2 <= DNNL_MAX_NDIMS && std::ranges::all_of(batch.dims(), is_plain_dim);
}

inline PrimitiveKey key_of(const BatchedProduct& batch, DType dtype) {
  const auto& [rows, columns, depth, left, right, bias, result] = batch.first;
  PrimitiveKey key{dnnl_matmul,
                   to_c(dtype),
                   rows,
                   columns,
                   depth,
                   left.row_stride,
                   left.column_stride,
                   right.row_stride,
                   right.column_stride,
                   result.row_stride,
                   bias.column_stride};
  for (const BatchDim& dim : batch.dims()) key.insert(key.end(), {dim.size, dim.left, dim.right, dim.result});
  return key;
}

/// Empty if oneDNN refuses the strides, as it does those of matrices that overlap.
template <class T>
dnnl::memory::desc layout_of(const BatchedProduct& batch, std::int64_t BatchDim::* batch_stride,
                             const Matrix<T>& matrix, std::int64_t rows, std::int64_t columns, DType dtype) {
  dnnl::memory::dims sizes{columns, rows};
  dnnl::memory::dims strides{matrix.column_stride, std::max(matrix.row_stride, rows == 1 ? columns : 0)};
  std::int64_t extent = std::max(sizes[0] * strides[0], sizes[1] * strides[1]);
  for (const BatchDim& dim : batch.dims()) {
    // oneDNN broadcasts by a size of one, never by a stride of zero.
    const bool is_shared = dim.*batch_stride == 0;
    sizes.push_back(is_shared ? 1 : dim.size);
    strides.push_back(is_shared ? extent : dim.*batch_stride);
    extent = std::max(extent, sizes.back() * strides.back());
  }
  std::ranges::reverse(sizes);
  std::ranges::reverse(strides);
  return {sizes, type_of(dtype), strides, /*allow_empty=*/true};
}

inline dnnl::memory::desc layout_of_right(const BatchedProduct& batch, DType dtype) {
  return layout_of(batch, &BatchDim::right, batch.first.right, batch.first.depth, batch.first.columns, dtype);
}

/// If it `packs`, oneDNN chooses the layout of the right factor.
inline dnnl::primitive_desc describe(const BatchedProduct& batch, DType dtype, bool packs = false) {
  const auto& [rows, columns, depth, left, right, bias, result] = batch.first;
  const dnnl::memory::desc source = layout_of(batch, &BatchDim::left, left, rows, depth, dtype);
  dnnl::memory::desc weights = layout_of_right(batch, dtype);
  const dnnl::memory::desc target = layout_of(batch, &BatchDim::result, result, rows, columns, dtype);
  if (!source || !weights || !target) return {};
  if (packs) weights = {weights.get_dims(), type_of(dtype), dnnl::memory::format_tag::any};
  const dnnl::memory::desc addend =
      batch.first.has_bias() ? layout_of(batch, &BatchDim::bias, bias, 1, columns, dtype) : dnnl::memory::desc();
  return dnnl::matmul::primitive_desc(engine(), source, weights, addend, target, strict_attributes(),
                                      /*allow_empty=*/true);
}

class ProductArguments {
 public:
  explicit ProductArguments(const MatrixProduct<void>& product)
      : all_{{{DNNL_ARG_SRC, product.left.data},
              {DNNL_ARG_WEIGHTS, product.right.data},
              {DNNL_ARG_DST, product.result.data},
              {DNNL_ARG_BIAS, product.bias.data}}} {}

  std::span<const Argument> given() const { return std::span(all_).first(all_.back().data != nullptr ? 4 : 3); }

 private:
  std::array<Argument, 4> all_;
};

}  // namespace opdock::onednn
