// Shape rules and decompositions of sparse_indices.yaml.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/sparse_indices.hpp>
#include <opdock/families/index_survey.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/sparse_indices.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <opdock/promotion.hpp>

#include "sparse/checks.hpp"

namespace opdock::rules {

inline void verdict_and_greatest(const args::survey_indices& args, Plan& plan) {
  check_indices(args.indices, "indices", args.crow_indices ? 1 : 2);
  if (!args.crow_indices) {
    check_coo_rank(args.indices);
  } else {
    check_row_pointers(*args.crow_indices);
    const DType dtype = promote_types(args.indices.dtype(), args.crow_indices->dtype());
    plan.convert(args.indices, dtype);
    plan.convert(args.crow_indices, dtype);
    plan.dispatch_on(dtype);
  }
  plan.result({args.crow_indices ? 2 : 1 + args.indices.size(0)}, DType::int64);
}

inline Tensor without_first(const Tensor& vector) { return narrow(vector, 0, 1, vector.numel() - 1); }
inline Tensor without_last(const Tensor& vector) { return narrow(vector, 0, 0, vector.numel() - 1); }

inline Tensor survey_by_comparing(const args::survey_indices& args) {
  const std::int64_t nnz = args.indices.size(-1);
  const std::int64_t rank = args.crow_indices ? 1 : args.indices.size(0);
  const Tensor indices = reshape(args.indices, {rank, nnz});
  Tensor survey = zeros(1 + rank, DType::int64, indices.device());
  const Tensor verdict = select(survey, 0, 0);
  if (nnz > 0) {
    copy_(without_first(survey), maximum(amax(indices, 1), 0));
    Tensor rises = zeros(nnz - 1, DType::boolean, indices.device());
    const auto put_in_front = [&](const Tensor& index) {
      const Tensor later = without_first(index);
      const Tensor earlier = without_last(index);
      rises = logical_or(gt(later, earlier), logical_and(eq(later, earlier), rises));
    };
    for (std::int64_t dim = rank - 1; dim >= 0; --dim) put_in_front(select(indices, 0, dim));
    if (args.crow_indices) put_in_front(count_below(*args.crow_indices, nnz, true));
    where_out(verdict, all(rises), to_number(IndexVerdict::canonical), to_number(IndexVerdict::unordered));
  }
  Tensor malformed = any(lt(indices, 0));
  if (args.crow_indices) {
    const Tensor& starts = *args.crow_indices;
    const Tensor wrong_ends = logical_or(ne(select(starts, 0, 0), 0), ne(select(starts, 0, -1), nnz));
    malformed = logical_or(malformed, logical_or(wrong_ends, any(lt(without_first(starts), without_last(starts)))));
  }
  where_out(verdict, malformed, to_number(IndexVerdict::malformed), verdict);
  return survey;
}

inline void one_count_per_number(const args::count_below& args, Plan& plan) {
  check_indices(args.input, "input", 1);
  if (args.size < 0) fail<ValueError>("'size' must not be negative, got ", args.size);
  if (args.input.dtype() == DType::int32 && args.input.numel() > INT32_MAX) {
    fail<ValueError>("int32 cannot count the ", args.input.numel(), " elements of 'input'");
  }
  plan.result({args.size}, args.input.dtype());
}

inline Tensor counts_by_search(const args::count_below& args) {
  const DType dtype = args.input.dtype();
  const Tensor numbers = arange(args.size, index_dtype_for(dtype, args.size), args.input.device());
  return searchsorted(args.input, numbers, dtype == DType::int32, args.inclusive);
}

inline void one_index_per_dimension(const args::unravel_positions& args, Plan& plan) {
  check_indices(args.input, "input", 1);
  const DType dtype = args.dtype.value_or(DType::int64);
  check_index_dtype(dtype, "dtype");
  const IntSpan shape = args.shape;
  check_rank(shape.rank());
  if (shape.empty() || std::ranges::min(shape) < 1) fail<ValueError>("'shape' needs positive sizes, got ", shape);
  plan.result({shape.rank(), args.input.numel()}, dtype);
}

inline Tensor indices_by_division(const args::unravel_positions& args) {
  const IntSpan shape = args.shape;
  Tensor indices =
      Tensor::allocate({shape.rank(), args.input.numel()}, args.dtype.value_or(DType::int64), args.input.device());
  Tensor rest = to(args.input, index_dtype_for(args.input.dtype(), std::ranges::max(shape)));
  for (int dim = shape.rank() - 1; dim > 0; --dim) {
    remainder_out(select(indices, 0, dim), rest, shape[dim]);
    rest = floor_divide(rest, shape[dim]);
  }
  copy_(select(indices, 0, 0), rest);
  return indices;
}

}  // namespace opdock::rules
