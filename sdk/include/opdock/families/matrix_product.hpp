// The arguments of `matmul`, `linear`, `addmm` and `baddbmm` as a batch of strided matrices, for the kernels of any
// device.
#pragma once

#include <opdock/args/linalg.hpp>

#include <array>
#include <complex>
#include <cstdint>
#include <span>
#include <utility>

namespace opdock {

/// Strides are in elements, and may be zero or negative.
template <class T>
struct Matrix {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  T* at(std::int64_t row, std::int64_t column) const { return data + row * row_stride + column * column_stride; }
  /// The part that starts at an element. An absent matrix, whose data and strides are zero, stays absent.
  Matrix from(std::int64_t row, std::int64_t column) const { return {at(row, column), row_stride, column_stride}; }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
  Matrix<const T> read_only() const { return {data, row_stride, column_stride}; }

  template <class Typed>
  Matrix<Typed> as(std::int64_t offset = 0) const {
    return {static_cast<Typed*>(data) + offset, row_stride, column_stride};
  }
};

/// result = left * right + bias. Along a size of one, every stride is 1.
template <class T, class Sum = T>
struct MatrixProduct {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;      ///< may be zero
  Matrix<const T> left;    ///< rows by depth
  Matrix<const T> right;   ///< depth by columns
  Matrix<const Sum> bias;  ///< rows by columns, or absent
  Matrix<Sum> result;

  bool has_bias() const { return bias.data != nullptr; }

  /// The same elements, computed as the transpose of `right` times that of `left`.
  MatrixProduct transposed() const {
    return {columns, rows, depth, right.transposed(), left.transposed(), bias.transposed(), result.transposed()};
  }
};

/// One dimension of a batch: its size, and the stride of each matrix along it.
struct BatchDim {
  std::int64_t size;
  std::int64_t left;
  std::int64_t right;
  std::int64_t bias;
  std::int64_t result;
};

inline std::pair<const Tensor&, const Tensor&> factors_of(const args::addmm& args) { return {args.mat1, args.mat2}; }
inline std::pair<const Tensor&, const Tensor&> factors_of(const args::baddbmm& args) {
  return {args.batch1, args.batch2};
}

/// The arguments of an op that gives `beta * input + alpha * left * right`.
template <class Args>
concept ScaledProduct = requires(const Args& args) { factors_of(args); };

inline bool is_exactly(const Scalar& number, double value) { return number.to<std::complex<double>>() == value; }

/// The factors of a call's product and of its bias, in the type S of the sums.
template <class S>
struct Scaling {
  S alpha = 1;
  S beta = 1;

  template <class Args>
  static Scaling of(const Args& args) {
    if constexpr (ScaledProduct<Args>) {
      return {args.alpha.template to<S>(), args.beta.template to<S>()};
    } else {
      return {};
    }
  }
};

/// Whether the BatchedProduct of a call is all that it computes.
template <class Args>
bool is_unscaled(const Args& args) {
  if constexpr (ScaledProduct<Args>) {
    return is_exactly(args.alpha, 1) && (is_exactly(args.beta, 1) || is_exactly(args.beta, 0));
  } else {
    return true;
  }
}

/// What a call computes, in as few and as large products as its strides allow: a dimension of the batch becomes more
/// rows where all share one `right`, and more columns where they share one `left`.
class BatchedProduct {
 public:
  MatrixProduct<void> first;

  BatchedProduct(const args::matmul& args, const Tensor& result)
      : BatchedProduct(args.input, args.other, false, nullptr, result) {}
  BatchedProduct(const args::linear& args, const Tensor& result)
      : BatchedProduct(args.input, args.weight, true, args.bias ? &*args.bias : nullptr, result) {}
  /// Leaves out `alpha`, and `beta` unless it is zero.
  template <ScaledProduct Args>
  BatchedProduct(const Args& args, const Tensor& result)
      : BatchedProduct(factors_of(args).first, factors_of(args).second, false,
                       is_exactly(args.beta, 0) ? nullptr : &args.input, result) {}
  BatchedProduct(const Tensor& left, const Tensor& right, const Tensor& bias, const Tensor& result)
      : BatchedProduct(left, right, false, &bias, result) {}
  explicit BatchedProduct(const MatrixProduct<void>& product) : first(product) {}

  /// The innermost comes first, and none has a size of one.
  std::span<const BatchDim> dims() const { return {dims_.data(), rank_}; }
  std::int64_t count() const { return count_; }

  template <class T>
  MatrixProduct<T> at(std::int64_t index) const {
    BatchDim offset{};
    for (const BatchDim& dim : dims()) {
      std::int64_t position = index;
      if (&dim != &dims().back()) {
        position = index % dim.size;
        index /= dim.size;
      }
      offset.left += position * dim.left;
      offset.right += position * dim.right;
      offset.bias += position * dim.bias;
      offset.result += position * dim.result;
    }
    return {first.rows,
            first.columns,
            first.depth,
            first.left.as<const T>(offset.left),
            first.right.as<const T>(offset.right),
            first.bias.as<const T>(offset.bias),
            first.result.as<T>(offset.result)};
  }

  void transpose() {
    first = first.transposed();
    for (BatchDim& dim : std::span(dims_.data(), rank_)) std::swap(dim.left, dim.right);
  }

 private:
  [[gnu::always_inline]] BatchedProduct(const Tensor& left, const Tensor& right, bool is_right_transposed,
                                        const Tensor* bias, const Tensor& result) {
    // Dimensions are counted from the end, where 1 is the last.
    const int has_rows = left.ndim() > 1 ? 1 : 0;
    const int has_columns = right.ndim() > 1 ? 1 : 0;
    const int row_dim = 1 + has_columns;
    const int depth_dim = is_right_transposed ? 1 : row_dim;
    first.rows = has_rows ? left.shape().end()[-2] : 1;
    first.columns = has_columns ? result.shape().back() : 1;
    first.depth = left.shape().back();

    const auto matrix = [](const Tensor& tensor, std::int64_t rows, int rows_at, std::int64_t columns, int columns_at) {
      return Matrix<void>{tensor.raw_data(), rows == 1 ? 1 : stride_of(tensor, rows_at),
                          columns == 1 ? 1 : stride_of(tensor, columns_at)};
    };
    first.left = matrix(left, first.rows, 2, first.depth, 1).read_only();
    first.right = matrix(right, first.depth, depth_dim, first.columns, 3 - depth_dim).read_only();
    first.result = matrix(result, first.rows, row_dim, first.columns, 1);
    first.bias = bias ? matrix(*bias, first.rows, row_dim, first.columns, 1).read_only() : Matrix<const void>{};

    for (int outer = 1; outer <= result.ndim() - has_rows - has_columns; ++outer) {
      const int dim = outer + has_rows + has_columns;
      add({result.shape().end()[-dim], stride_of(left, outer + 2), stride_of(right, outer + 2),
           bias ? stride_of(*bias, dim) : 0, stride_of(result, dim)});
    }
  }

  /// Zero where `tensor` is broadcast.
  static std::int64_t stride_of(const Tensor& tensor, int from_end) {
    return from_end > tensor.ndim() || tensor.shape().end()[-from_end] == 1 ? 0 : tensor.strides().end()[-from_end];
  }

  /// Joins `outer` to `inner` if each matrix steps through both as through one dimension.
  static bool join(BatchDim& inner, const BatchDim& outer) {
    if (inner.size == 1) {
      inner = outer;
      return true;
    }
    const bool continues = outer.left == inner.size * inner.left && outer.right == inner.size * inner.right &&
                           outer.bias == inner.size * inner.bias && outer.result == inner.size * inner.result;
    if (continues) inner.size *= outer.size;
    return continues;
  }

  static bool join_rows(MatrixProduct<void>& product, const BatchDim& outer) {
    BatchDim rows{product.rows, product.left.row_stride, 0, product.bias.row_stride, product.result.row_stride};
    if (outer.right != 0 || !join(rows, outer)) return false;
    product.rows = rows.size;
    product.left.row_stride = rows.left;
    product.bias.row_stride = rows.bias;
    product.result.row_stride = rows.result;
    return true;
  }

  [[gnu::noinline]] void add(const BatchDim& dim) {
    if (dim.size == 1 || join_rows(first, dim)) return;
    MatrixProduct<void> mirrored = first.transposed();
    if (join_rows(mirrored, {dim.size, dim.right, dim.left, dim.bias, dim.result})) {
      first = mirrored.transposed();
      return;
    }
    count_ *= dim.size;
    if (rank_ == 0 || !join(dims_[rank_ - 1], dim)) dims_[rank_++] = dim;
  }

  std::int64_t count_ = 1;
  std::size_t rank_ = 0;
  std::array<BatchDim, OPDOCK_MAX_RANK> dims_;
};

}  // namespace opdock
