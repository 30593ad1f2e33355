// Shape rules and decompositions of the ops that are products of matrices.
#pragma once

#include <algorithm>
#include <cmath>
#include <opdock/args/linalg.hpp>
#include <opdock/families/matrix_product.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <string_view>
#include <type_traits>

#include "broadcasting.hpp"

namespace opdock::rules {

inline void require_same_dtype(std::string_view first_name, const Tensor& first, std::string_view second_name,
                               const Tensor& second) {
  if (first.dtype() != second.dtype()) {
    fail<TypeError>("'", first_name, "' is ", first.dtype(), " and '", second_name, "' is ", second.dtype(),
                    "; convert one with `to`");
  }
}

inline void require_same_dtype(const Plan& plan, const Tensor& first, const Tensor& second) {
  if (first.dtype() != second.dtype()) require_same_dtype(plan.name_of(first), first, plan.name_of(second), second);
}

/// `inner_dim` is the dimension of `right` that meets the last one of `left`.
inline void require_product(const Plan& plan, const Tensor& left, const Tensor& right, int inner_dim) {
  require_same_dtype(plan, left, right);
  if (left.ndim() == 0 || right.ndim() == 0) {
    fail<ValueError>("'", plan.name_of(left.ndim() == 0 ? left : right), "' needs at least one dimension");
  }
  if (left.shape().back() != right.shape()[inner_dim]) {
    fail<ValueError>("the shapes ", left.shape(), " and ", right.shape(),
                     " cannot be multiplied: ", left.shape().back(), " against ", right.shape()[inner_dim]);
  }
}

inline void matrix_product(const args::matmul& args, Plan& plan) {
  const IntSpan left = args.input.shape();
  const IntSpan right = args.other.shape();
  require_product(plan, args.input, args.other, std::max(right.rank() - 2, 0));
  Dims shape;
  if (left.rank() > 2) shape.append(left.first(left.size() - 2));
  if (right.rank() > 2) broadcast_into(shape, right.first(right.size() - 2));
  if (left.rank() > 1) shape.push_back(left[left.size() - 2]);
  if (right.rank() > 1) shape.push_back(right.back());
  plan.result(shape, args.input.dtype());
}

inline void affine_map(const args::linear& args, Plan& plan) {
  const Tensor& weight = args.weight;
  if (weight.ndim() > 2) fail<ValueError>("'weight' must be a matrix or a vector, got the shape ", weight.shape());
  require_product(plan, args.input, weight, weight.ndim() - 1);
  Dims shape(args.input.shape().first(args.input.ndim() - 1));
  if (weight.ndim() == 2) shape.push_back(weight.size(0));
  if (args.bias) {
    require_same_dtype(plan, args.input, *args.bias);
    require_broadcast_to("bias", *args.bias, shape);
  }
  plan.result(shape, args.input.dtype());
}

inline Tensor linear_by_matmul(const args::linear& args) {
  Tensor product = matmul(args.input, transpose(args.weight, 0, -1));
  if (args.bias) add_(product, *args.bias);
  return product;
}

inline void require_dimensions(std::string_view name, const Tensor& tensor, int rank) {
  if (tensor.ndim() != rank) fail<ValueError>("'", name, "' must be ", rank, "-d, got the shape ", tensor.shape());
}

inline void require_equal_batches(const Tensor& left, const Tensor& right) {
  if (left.size(0) != right.size(0)) {
    fail<ValueError>("the shapes ", left.shape(), " and ", right.shape(), " differ in their number of matrices");
  }
}

inline Tensor matmul_into(const Tensor& out, const Tensor& left, const Tensor& right) {
  return out.defined() ? matmul_out(out, left, right) : matmul(left, right);
}

inline Tensor product_of_batches(const args::bmm& args, const Tensor& out) {
  require_dimensions("input", args.input, 3);
  require_dimensions("mat2", args.mat2, 3);
  require_equal_batches(args.input, args.mat2);
  require_same_dtype("input", args.input, "mat2", args.mat2);
  return matmul_into(out, args.input, args.mat2);
}

inline Tensor product_of_vectors(const args::dot& args, const Tensor& out) {
  require_dimensions("input", args.input, 1);
  require_dimensions("tensor", args.tensor, 1);
  require_same_dtype("input", args.input, "tensor", args.tensor);
  return matmul_into(out, args.input, args.tensor);
}

/// Replaces `alpha` or `beta` with a number of the tensors' own category.
inline void fit_factor(Plan& plan, const Scalar& factor, DType dtype) {
  const bool is_integer = category(dtype) < Category::floating;
  if (factor.category() == Category::integer) return;
  const auto real = factor.to<double>();
  if (!in_range(factor, is_integer ? DType::int64 : widened(dtype)) || (is_integer && real != std::trunc(real))) {
    fail<ValueError>("'", plan.name_of(factor), "' is ", factor, ", which ", dtype, " cannot hold");
  }
  if (is_integer) {
    plan.replace(factor, factor.to<std::int64_t>());
  } else if (category(dtype) == Category::floating || factor.category() == Category::boolean) {
    plan.replace(factor, real);
  }
}

template <class Args>
void scaled_product(const Args& args, Plan& plan) {
  constexpr int kRank = std::is_same_v<Args, args::addmm> ? 2 : 3;
  const auto [left, right] = factors_of(args);
  for (const Tensor* factor : {&left, &right}) {
    if (factor->ndim() != kRank) require_dimensions(plan.name_of(*factor), *factor, kRank);
  }
  if (kRank == 3) require_equal_batches(left, right);
  require_product(plan, left, right, kRank - 2);
  require_same_dtype(plan, args.input, left);
  Dims shape(left.shape());
  shape.back() = right.shape().back();
  require_broadcast_to("input", args.input, shape);
  fit_factor(plan, args.alpha, left.dtype());
  fit_factor(plan, args.beta, left.dtype());
  plan.result(shape, left.dtype());
}

template <class Args>
Tensor scaled_product_by_matmul(const Args& args, const Tensor& out) {
  const auto [left, right] = factors_of(args);
  Tensor result;
  if (is_exactly(args.alpha, 0) || left.shape().back() == 0) {
    Dims shape(left.shape());
    shape.back() = right.shape().back();
    result = copy_(out.defined() ? out : Tensor::allocate(shape, left.dtype(), left.device()), 0);
  } else {
    result = matmul_into(out, left, right);
    if (!is_exactly(args.alpha, 1)) mul_(result, args.alpha);
  }
  if (!is_exactly(args.beta, 0)) add_(result, args.input, args.beta);
  return result;
}

inline void require_room_for_product(const Tensor& input, const Tensor& left, const Tensor& right) {
  copy_(input, input);  // moves nothing, but refuses a tensor that cannot be written
  if (left.ndim() < 2 || left.ndim() != right.ndim()) return;  // the op itself refuses these
  Dims shape(left.shape());
  shape.back() = right.shape().back();
  if (input.shape() != shape) {
    fail<ValueError>("'input' must have the result's shape ", IntSpan(shape), ", got ", input.shape());
  }
}

inline Tensor addmm_in_place(const args::addmm_& args) {
  require_room_for_product(args.input, args.mat1, args.mat2);
  return addmm_out(args.input, args.input, args.mat1, args.mat2, args.beta, args.alpha);
}

inline Tensor baddbmm_in_place(const args::baddbmm_& args) {
  require_room_for_product(args.input, args.batch1, args.batch2);
  return baddbmm_out(args.input, args.input, args.batch1, args.batch2, args.beta, args.alpha);
}

}  // namespace opdock::rules
