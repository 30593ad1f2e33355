// `matmul` and `linear`, for the products that oneDNN computes faster than the cpu plugin and as exactly.
#include <opdock/args/linalg.hpp>
#include <opdock/matrix_product.hpp>
#include <opdock/plugin.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>

#include "runtime.hpp"
#include "subnormals.hpp"

namespace opdock::onednn {
namespace {

constexpr std::int64_t kMinSize = 64;
constexpr std::int64_t kMinTerms = 1 << 21;

/// Whether the rows of a matrix are contiguous and follow one another without overlap.
template <class T>
bool is_row_major(const Matrix<T>& matrix, std::int64_t rows, std::int64_t columns) {
  return matrix.column_stride == 1 && matrix.row_stride >= columns && rows * matrix.row_stride <= kMaxElements;
}

bool is_plain(const Matrix<const void>& matrix, std::int64_t rows, std::int64_t columns) {
  return is_row_major(matrix, rows, columns) || is_row_major(matrix.transposed(), columns, rows);
}

bool suits_onednn(const BatchedProduct& batch) {
  const auto& [rows, columns, depth, left, right, bias, result] = batch.first;
  const auto is_plain_dim = [](const BatchDim& dim) {
    return dim.left >= 0 && dim.right >= 0 && dim.left + dim.right > 0 && dim.bias == 0 && dim.result > 0;
  };
  return std::min({rows, columns, depth}) >= kMinSize && depth <= kMaxDepth &&
         batch.count() * rows * columns >= kMinTerms / depth && is_plain(left, rows, depth) &&
         is_plain(right, depth, columns) && is_row_major(result, rows, columns) &&
         (!batch.first.has_bias() || (bias.row_stride == 0 && bias.column_stride == 1)) &&
         batch.dims().size() + 2 <= DNNL_MAX_NDIMS && std::ranges::all_of(batch.dims(), is_plain_dim);
}

PrimitiveKey key_of(const BatchedProduct& batch, DType dtype) {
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

dnnl::primitive_desc describe(const BatchedProduct& batch, DType dtype) {
  const auto& [rows, columns, depth, left, right, bias, result] = batch.first;
  const dnnl::memory::desc source = layout_of(batch, &BatchDim::left, left, rows, depth, dtype);
  const dnnl::memory::desc weights = layout_of(batch, &BatchDim::right, right, depth, columns, dtype);
  const dnnl::memory::desc target = layout_of(batch, &BatchDim::result, result, rows, columns, dtype);
  if (!source || !weights || !target) return {};
  const dnnl::memory::desc addend =
      batch.first.has_bias() ? layout_of(batch, &BatchDim::bias, bias, 1, columns, dtype) : dnnl::memory::desc();
  return dnnl::matmul::primitive_desc(engine(), source, weights, addend, target, strict_attributes(),
                                      /*allow_empty=*/true);
}

template <class Args>
[[gnu::noinline]] Outcome multiply_large(const Args& args, const Tensor& result) {
  const BatchedProduct batch(args, result);
  const DType dtype = result.dtype();
  if (!suits_onednn(batch) || (dtype == DType::bfloat16 && may_meet_subnormals(batch))) return Outcome::declined;

  const std::array<Argument, 4> arguments{{{DNNL_ARG_SRC, batch.first.left.data},
                                           {DNNL_ARG_WEIGHTS, batch.first.right.data},
                                           {DNNL_ARG_DST, batch.first.result.data},
                                           {DNNL_ARG_BIAS, batch.first.bias.data}}};
  const auto given = std::span(arguments).first(batch.first.has_bias() ? 4 : 3);
  return run(key_of(batch, dtype), [&] { return describe(batch, dtype); }, given) ? Outcome::done : Outcome::declined;
}

template <class Args>
Outcome multiply(const Args& args, const Tensor& result) {
  return result.numel() < kMinSize * kMinSize || !is_unscaled(args) ? Outcome::declined : multiply_large(args, result);
}

}  // namespace
}  // namespace opdock::onednn

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  // It takes every layout, so that the core makes no copy for a call that is then declined.
  const KernelOptions options{.priority = 10, .takes = kAnyStrides, .variant = onednn::instruction_set()};
  const DTypeSet served = onednn::dtypes_that_it_wins();
  if (served.empty()) return;
  registrar.add_kernel<onednn::multiply<args::matmul>>(served, options);
  registrar.add_kernel<onednn::multiply<args::linear>>(served, options);
  registrar.add_kernel<onednn::multiply<args::addmm>>(served, options);
  registrar.add_kernel<onednn::multiply<args::baddbmm>>(served, options);
}
