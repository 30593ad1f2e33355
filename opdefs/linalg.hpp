// Shape rules and decompositions of the products of vectors, the inverse and the distances.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/linalg.hpp>
#include <opdock/families/vector_pairs.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/statistics.hpp>
#include <opdock/ops/unary.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <opdock/promotion.hpp>

#include "products.hpp"

namespace opdock::rules {

inline void dots_along_dim(const args::vecdot& args, Plan& plan) {
  require_same_dtype(plan, args.x, args.y);
  Dims shape = paired_shape(args.x, args.y);
  const std::int64_t dim = plan.normalise_dim(args.dim, shape.rank());
  if (!shape.empty()) shape.erase(dim);
  plan.result(shape, args.x.dtype());
}

inline Tensor vecdot_by_matmul(const args::vecdot& args, const Tensor& out) {
  Tensor left = args.x;
  if (category(left.dtype()) == Category::complex) {
    left = clone(left);
    neg_(imag(left));
  }
  return dots_by_matmul(left, args.y, args.dim, out);
}

inline void outer_product(const args::outer& args, Plan& plan) {
  require_dimensions("input", args.input, 1);
  require_dimensions("vec2", args.vec2, 1);
  const DType dtype = promote_types(args.input.dtype(), args.vec2.dtype());
  plan.convert(args.input, dtype);
  plan.convert(args.vec2, dtype);
  plan.dispatch_on(dtype);
  plan.result({args.input.numel(), args.vec2.numel()}, dtype);
}

inline Tensor outer_by_mul(const args::outer& args, const Tensor& out) {
  return out.defined() ? mul_out(out, as_column(args.input), args.vec2) : mul(as_column(args.input), args.vec2);
}

inline Tensor diagonal_sum(const args::trace& args) {
  require_dimensions("input", args.input, 2);
  if (args.input.dtype() == DType::boolean) fail<TypeError>("it takes ", args::matmul::kDTypes, "; got bool");
  return sum(diagonal(args.input));
}

inline void cross_products(const args::cross& args, Plan& plan) {
  require_same_dtype(plan, args.input, args.other);
  const IntSpan left = args.input.shape();
  const IntSpan right = args.other.shape();
  if (left.rank() != right.rank()) fail<ValueError>("the shapes ", left, " and ", right, " differ in rank");
  const std::int64_t dim = args.dim ? wrap_dim(*args.dim, left.rank()) : std::ranges::find(left, 3) - left.begin();
  if (dim == left.rank()) fail<ValueError>("'input' needs a dimension of size 3, got the shape ", left);
  if (left[dim] != 3 || right[dim] != 3) {
    fail<ValueError>("dimension ", dim, " must have size 3, got the shapes ", left, " and ", right);
  }
  plan.replace(args.dim, dim);
  plan.result(paired_shape(args.input, args.other), args.input.dtype());
}

inline Tensor cross_by_components(const args::cross& args) {
  Tensor result = Tensor::allocate(paired_shape(args.input, args.other), args.input.dtype(), args.input.device());
  const auto product = [&](std::int64_t left, std::int64_t right) {
    return mul(select(args.input, *args.dim, left % 3), select(args.other, *args.dim, right % 3));
  };
  for (std::int64_t axis = 0; axis < 3; ++axis) {
    sub_out(select(result, *args.dim, axis), product(axis + 1, axis + 2), product(axis + 2, axis + 1));
  }
  return result;
}

inline void square_matrices(const args::inverse& args, Plan& plan) {
  const Tensor& input = args.input;
  if (input.ndim() < 2 || input.size(-1) != input.size(-2)) {
    fail<ValueError>("'input' must hold square matrices, got the shape ", input.shape());
  }
  plan.result(input.shape(), input.dtype());
}

inline void pairs_of_rows(const args::pdist& args, Plan& plan) {
  require_dimensions("input", args.input, 2);
  if (!(args.p >= 0)) fail<ValueError>("'p' must be 0 or more, got ", args.p);
  const std::int64_t rows = args.input.size(0);
  plan.result({rows == 0 ? 0 : count_elements({rows, rows - 1}) / 2}, args.input.dtype());
}

inline Tensor pdist_row_by_row(const args::pdist& args) {
  const Tensor& input = args.input;
  const std::int64_t rows = input.size(0);
  Tensor result = Tensor::allocate({rows * (rows - 1) / 2}, input.dtype(), input.device());
  if (input.numel() == 0) return copy_(result, 0);
  for (std::int64_t row = 0, done = 0; row + 1 < rows; done += rows - ++row) {
    const Tensor differences = sub(narrow(input, 0, row + 1, rows - row - 1), select(input, 0, row));
    // `norm` would count a NaN as 1.
    if (args.p == 0) clamp_(ceil_(abs_(differences)), std::nullopt, 1);
    norm_out(narrow(result, 0, done, rows - row - 1), differences, args.p == 0 ? 1 : args.p, 1);
  }
  return result;
}

}  // namespace opdock::rules
