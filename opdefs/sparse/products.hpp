// `mul` and `matmul` with a sparse operand.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/plan.hpp>
#include <string_view>
#include <type_traits>

#include "../broadcasting.hpp"
#include "entries.hpp"

namespace opdock::rules {

/// The elements of `dense` at the entries of `sparse`, or one that stands for all. It follows only the dimensions along
/// which they differ.
inline Tensor elements_at(const Tensor& sparse, const Tensor& dense) {
  const Dims all_strides = broadcast_strides(dense, sparse.shape());
  Coordinates coordinates;
  Dims shape;
  Dims strides;
  for (int dim = 0; dim < sparse.ndim(); ++dim) {
    if (all_strides[dim] == 0 || sparse.size(dim) == 1) continue;
    coordinates.push_back(coordinate_of(sparse, dim));
    shape.push_back(sparse.size(dim));
    strides.push_back(all_strides[dim]);
  }
  if (sparse.nnz() == 0) return Tensor::allocate({0}, dense.dtype(), dense.device());
  return coordinates.empty() ? dense.as_strided({1}, {1}) : index_static(dense.as_strided(shape, strides), coordinates);
}

inline Tensor scale_entries(const Tensor& sparse, const Operand& factor, std::string_view name) {
  if (!factor.is_tensor() || factor.tensor().ndim() == 0) return with_values(sparse, mul(sparse.values(), factor));
  const Tensor& dense = factor.tensor();
  require_broadcast_to(name, dense, sparse.shape());
  if (dense.device() != sparse.device()) {
    fail<DeviceError>("'", name, "' is on ", dense.device(), ", but the sparse operand is on ", sparse.device());
  }
  return with_values(sparse, mul(sparse.values(), elements_at(sparse, dense)));
}

template <class Args>
Tensor scaled_entries(const Args& args) {
  if constexpr (std::is_same_v<Args, args::mul_sparse_dense>) {
    return scale_entries(args.input, args.other, "other");
  } else {
    return scale_entries(args.other, args.input, "input");
  }
}

inline void check_factors(const Tensor& input, const Tensor& other) {
  if (input.dtype() != other.dtype()) {
    fail<TypeError>("'input' is ", input.dtype(), " and 'other' is ", other.dtype(), "; convert one with `to`");
  }
  const auto fits = [](const Tensor& factor) {
    return factor.ndim() == 2 || (factor.ndim() == 1 && !factor.is_sparse());
  };
  if (!fits(input) || !fits(other)) {
    fail<ValueError>("a sparse factor must be a matrix, and the other a vector or a matrix; got the shapes ",
                     input.shape(), " and ", other.shape());
  }
  if (input.size(-1) != other.size(0)) {
    fail<ValueError>("the shapes ", input.shape(), " and ", other.shape(), " cannot be multiplied: ", input.size(-1),
                     " against ", other.size(0));
  }
}

inline Dims product_shape(const args::matmul_csr& args) {
  Dims shape(args.other.shape());
  shape[0] = args.input.size(0);
  return shape;
}

inline void rows_of_product(const args::matmul_csr& args, Plan& plan) {
  check_factors(args.input, args.other);
  plan.result(product_shape(args), args.input.dtype());
}

/// Takes as many entries at a time as keep their terms within the size of the operands.
inline Tensor product_by_indexing(const args::matmul_csr& args) {
  const Tensor& input = args.input;
  Tensor product = zeros(product_shape(args), input.dtype(), input.device());
  const Tensor rows = coordinate_of(input, 0);
  const std::int64_t width = product.numel() / product.size(0);
  const std::int64_t step = std::max({input.size(0), input.size(1), input.nnz() / width});
  for (std::int64_t first = 0; first < input.nnz(); first += step) {
    const auto piece = [&](const Tensor& all) { return narrow(all, 0, first, std::min(step, input.nnz() - first)); };
    const Tensor terms = index_select(args.other, 0, piece(input.col_indices()));
    const Tensor factors = piece(input.values());
    index_add_(product, 0, piece(rows), mul_(terms, terms.ndim() == 2 ? unsqueeze(factors, 1) : factors));
  }
  return product;
}

inline Tensor product_through_csr(const args::matmul_coo& args, const Tensor& out) {
  check_factors(args.input, args.other);
  return out.defined() ? matmul_out(out, as_csr(args.input), args.other) : matmul(as_csr(args.input), args.other);
}

inline Tensor product_by_transposing(const args::matmul_dense_sparse& args) {
  check_factors(args.input, args.other);
  const Tensor transposed = as_csr(transpose(args.other, 0, 1));
  return contiguous(transpose(matmul(transposed, transpose(args.input, 0, -1)), 0, -1));
}

}  // namespace opdock::rules
