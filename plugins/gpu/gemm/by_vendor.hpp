// Putting a batch of strided products to the vendor's BLAS.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <opdock/ops/copies.hpp>
#include <optional>

#include "gemm/multiply.hpp"
#include "library/gemm.hpp"

namespace opdock::gpu {

class VendorProduct {
 public:
  /// Makes the result column-major if it is row-major.
  explicit VendorProduct(ScaledBatch& product) : product_(product), first_(product.batch.first) {
    if (first_.result.column_stride == 1 && first_.columns > 1) product.batch.transpose();
    for (const BatchDim& dim : product.batch.dims()) {
      if (dim.size > longest_.size && std::min({dim.left, dim.right, dim.bias, dim.result}) >= 0) longest_ = dim;
    }
  }

  /// The shared kernels start sooner, suit lone dot products, and keep the error bound where broadcast terms repeat.
  static bool is_worthwhile(const BatchedProduct& batch) {
    const MatrixProduct<void>& first = batch.first;
    return multiplications(first, batch.count()) > kMostForSharedKernels && first.rows * first.columns > 1 &&
           first.left.column_stride != 0 && first.right.row_stride != 0 &&
           std::max({first.rows, first.columns, first.depth, batch.count()}) <= INT32_MAX;
  }

  /// Whether BLAS can take the matrices as they lie, in calls that are not too small.
  bool fits() const {
    const bool is_one_call = longest_.size == product_.batch.count();
    return as_blas(first_.left, first_.rows, first_.depth) && as_blas(first_.right, first_.depth, first_.columns) &&
           as_result(first_.result.read_only()) &&
           (is_one_call || multiplications(first_, longest_.size) >= kLeastForEachCall);
  }

  /// It fits. False if the vendor declines, and the shared kernels must start afresh.
  bool run(const Queue& queue) const {
    if (!first_.has_bias()) return run(queue, Addend::none);
    const bool is_vector = first_.bias.row_stride == 1 && (first_.bias.column_stride == 0 || first_.columns == 1) &&
                           longest_.bias == 0 && is_exactly(product_.beta, 1) &&
                           category(product_.result.dtype()) == Category::floating;
    // Starting afresh would add a second time to whatever earlier calls had left in the result.
    if (first_.bias.data == first_.result.data) {
      return longest_.size == product_.batch.count() && run(queue, Addend::result);
    }
    if (is_vector && run(queue, Addend::vector)) return true;
    if (as_result(first_.bias) && (longest_.size == 1 || longest_.bias > 0)) return run(queue, Addend::matrix);
    copy_(product_.result, *product_.bias);
    return run(queue, Addend::result);
  }

 private:
  enum class Addend : std::uint8_t { none, vector, matrix, result };

  static constexpr double kMostForSharedKernels = 1 << 15;
  static constexpr double kLeastForEachCall = 1 << 26;

  static double multiplications(const MatrixProduct<void>& product, std::int64_t count) {
    return static_cast<double>(product.rows * product.columns * count) * static_cast<double>(product.depth);
  }

  /// A vector can be read both ways. The longer leading dimension lets the library use wider loads.
  static std::optional<GemmMatrix> as_blas(const Matrix<const void>& matrix, std::int64_t rows, std::int64_t columns) {
    const std::int64_t plain = leading_of(matrix, rows, columns);
    const std::int64_t transposed = leading_of(matrix.transposed(), columns, rows);
    if (plain == 0 && transposed == 0) return std::nullopt;
    return GemmMatrix{matrix.data, std::max(plain, transposed), 0, transposed > plain};
  }

  /// Zero unless the matrix is column-major.
  static std::int64_t leading_of(const Matrix<const void>& matrix, std::int64_t rows, std::int64_t columns) {
    const std::int64_t leading = columns == 1 ? rows : matrix.column_stride;
    return matrix.row_stride == 1 && leading >= rows && leading <= INT32_MAX ? leading : 0;
  }

  bool as_result(const Matrix<const void>& matrix) const {
    return leading_of(matrix, first_.rows, first_.columns) != 0;
  }

  bool run(const Queue& queue, Addend addend) const {
    const auto result_like = [&](const Matrix<const void>& matrix, std::int64_t batch_stride) {
      return GemmMatrix{matrix.data, leading_of(matrix, first_.rows, first_.columns), batch_stride, false};
    };
    const bool has_beta = addend == Addend::matrix || addend == Addend::result;
    Gemm call{product_.result.dtype(),
              first_.rows,
              first_.columns,
              first_.depth,
              longest_.size,
              as_blas(first_.left, first_.rows, first_.depth).value(),
              as_blas(first_.right, first_.depth, first_.columns).value(),
              result_like(first_.result.read_only(), longest_.result),
              result_like(first_.result.read_only(), longest_.result),
              addend == Addend::vector ? first_.bias.data : nullptr,
              product_.alpha.to<std::complex<double>>(),
              has_beta ? product_.beta.to<std::complex<double>>() : 0.0};
    call.a.batch_stride = longest_.left;
    call.b.batch_stride = longest_.right;
    if (addend == Addend::matrix) call.c = result_like(first_.bias, longest_.bias);
    return run_from(0, queue, call, addend);
  }

  /// Loops over the dimensions of the batch from `next` on, except the one that BLAS takes.
  bool run_from(std::size_t next, const Queue& queue, Gemm call, Addend addend) const {
    if (next == product_.batch.dims().size()) return gemm(queue, call);
    const BatchDim& dim = product_.batch.dims()[next];
    // No two dimensions have the same stride in the result.
    const std::int64_t count = dim.result == longest_.result ? 1 : dim.size;
    const auto advance = [&](const void*& data, std::int64_t stride) {
      data = static_cast<const std::byte*>(data) + stride * size_of(call.dtype);
    };
    for (std::int64_t index = 0; index < count; ++index) {
      if (!run_from(next + 1, queue, call, addend)) return false;
      advance(call.a.data, dim.left);
      advance(call.b.data, dim.right);
      advance(call.c.data, addend == Addend::matrix ? dim.bias : dim.result);
      advance(call.d.data, dim.result);
      if (addend == Addend::vector) advance(call.bias, dim.bias);
    }
    return true;
  }

  const ScaledBatch& product_;
  const MatrixProduct<void>& first_;
  BatchDim longest_{1, 0, 0, 0, 0};
};

}  // namespace opdock::gpu
