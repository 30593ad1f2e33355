// Shape rules and decompositions of matrix products.
#pragma once

#include <algorithm>
#include <opdock/args/linalg.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>

namespace opdock::rules {

inline void require_same_dtype(const Plan& plan, const Tensor& first, const Tensor& second) {
  if (first.dtype() != second.dtype()) {
    fail<TypeError>("'", plan.name_of(first), "' is ", first.dtype(), " and '", plan.name_of(second), "' is ",
                    second.dtype(), "; convert one with `to`");
  }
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
    broadcast_strides(*args.bias, shape);
  }
  plan.result(shape, args.input.dtype());
}

inline Tensor linear_by_matmul(const args::linear& args) {
  Tensor product = matmul(args.input, transpose(args.weight, 0, -1));
  if (args.bias) add_(product, *args.bias);
  return product;
}

}  // namespace opdock::rules
