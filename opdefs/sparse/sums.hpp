// `add` and `sum` with sparse operands.
#pragma once

#include <cfloat>
#include <complex>
#include <cstdint>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/ops/shapes.hpp>
#include <opdock/ops/sparse_arithmetic.hpp>
#include <opdock/ops/sparse_construction.hpp>
#include <opdock/plan.hpp>
#include <opdock/promotion.hpp>
#include <opdock/rules.hpp>
#include <tuple>
#include <utility>

#include "entries.hpp"

namespace opdock::rules {

inline void check_terms(const Tensor& input, const Tensor& other) {
  if (input.shape() != other.shape()) {
    fail<ValueError>("with a sparse operand the shapes must be equal, got ", input.shape(), " and ", other.shape());
  }
}

inline bool is_plain_one(const Scalar& alpha) { return alpha.kind == OPDOCK_VALUE_INT && alpha.as.integer == 1; }

/// Refuses the `alpha` that strided operands of `dtype` would.
inline void check_alpha(const Scalar& alpha, DType dtype) {
  if (is_plain_one(alpha)) return;
  const Tensor none = Tensor::allocate({0}, dtype);
  add(none, none, alpha);
}

template <class Args>
void strided_sum(const Args& args, Plan& plan) {
  check_terms(args.input, args.other);
  const DType dtype = promote_types(args.input.dtype(), args.other.dtype());
  check_alpha(args.alpha, dtype);
  plan.convert(args.input, dtype);
  plan.convert(args.other, dtype);
  plan.dispatch_on(dtype);
  plan.result(args.input.shape(), dtype);
}

/// `sparse` with its values times `alpha`, as `add` would have them.
inline Tensor times_alpha(const Tensor& sparse, const Scalar& alpha) {
  return with_values(sparse, add(false, sparse.values(), alpha));
}

template <class Args>
Tensor sum_by_densifying(const Args& args) {
  const bool is_first = args.input.is_sparse();
  const bool is_finite_as_float = std::abs(args.alpha.template to<std::complex<double>>()) <= FLT_MAX;
  if (!is_first && !is_finite_as_float) {
    return add(args.input, to_dense(times_alpha(args.other, args.alpha)));  // It must not meet the zeros.
  }
  const Tensor dense = to_dense(is_first ? args.input : args.other);
  return add_out(dense, is_first ? dense : args.input, is_first ? args.other : dense, args.alpha);
}

inline DType merged_index_dtype(const Tensor& input, const Tensor& other) {
  return index_dtype_for(promote_types(indices_of(input).dtype(), indices_of(other).dtype()),
                         input.nnz() + other.nnz());
}

inline void room_for_both(const args::merge_entries& args, Plan& plan) {
  const Tensor& input = args.input;
  const Tensor& other = args.other;
  if (input.layout() != other.layout())
    fail<TypeError>("'input' is ", input.layout(), " and 'other' is ", other.layout());
  if (input.dtype() != other.dtype()) fail<TypeError>("'input' is ", input.dtype(), " and 'other' is ", other.dtype());
  check_terms(input, other);
  const std::int64_t room = input.nnz() + other.nnz();
  const DType index_dtype = merged_index_dtype(input, other);
  plan.result({is_csr(input) ? input.size(0) + 1 : 2}, index_dtype);
  plan.result(is_csr(input) ? Dims{room} : Dims{input.ndim(), room}, index_dtype);
  plan.result({room}, input.dtype());
}

inline std::tuple<Tensor, Tensor, Tensor> merge_by_sorting(const args::merge_entries& args) {
  const Tensor& input = args.input;
  const Tensor& other = args.other;
  const Tensor joined = cat({as_coo(input).indices(), as_coo(other).indices()}, 1);
  const Tensor merged = coalesced(unbind(joined), cat({input.values(), other.values()}), input.shape());
  const auto padded = [&](const Tensor& part) {
    Dims shape(part.shape());
    shape.back() = joined.size(1) - merged.nnz();
    return cat({part, zeros(shape, part.dtype(), part.device())}, -1);
  };
  if (is_csr(input)) {
    const Tensor csr = as_csr(merged);
    return {csr.crow_indices(), padded(csr.col_indices()), padded(csr.values())};
  }
  const Tensor ends = zeros(2, DType::int64, input.device());
  copy_(select(ends, 0, 1), merged.nnz());
  return {ends, padded(merged.indices()), padded(merged.values())};
}

inline bool share_indices(const Tensor& input, const Tensor& other) {
  const auto same = [](const Tensor& a, const Tensor& b) {
    return a.raw_data() == b.raw_data() && a.dtype() == b.dtype() && a.numel() == b.numel() && a.device() == b.device();
  };
  return !input.device().is_meta() && same(indices_of(input), indices_of(other)) &&
         (!is_csr(input) || same(input.crow_indices(), other.crow_indices()));
}

inline Tensor with_dtype(const Tensor& sparse, DType dtype) {
  return sparse.dtype() == dtype ? sparse : with_values(sparse, to(sparse.values(), dtype));
}

inline Tensor merged(const Tensor& input, const Tensor& other) {
  const auto [starts, indices, values] = merge_entries(input, other);
  check_has_elements(starts);
  const auto nnz = item(select(starts, 0, -1)).to<std::int64_t>();
  if (is_csr(input)) return assemble_csr(starts, narrow(indices, 0, 0, nnz), narrow(values, 0, 0, nnz), input.shape());
  return assemble_coo(contiguous(narrow(indices, 1, 0, nnz)), narrow(values, 0, 0, nnz), input.shape());
}

template <class Args>
Tensor sparse_sum(const Args& args) {
  const Tensor& input = args.input;
  const Tensor& other = args.other;
  check_terms(input, other);
  if (share_indices(input, other)) return with_values(input, add(input.values(), other.values(), args.alpha));
  const DType dtype = promote_types(input.dtype(), other.dtype());
  if (is_plain_one(args.alpha)) return merged(with_dtype(input, dtype), with_dtype(other, dtype));
  // Half types are rounded only at the end.
  const auto wide = [&](const Tensor& term) { return with_dtype(with_dtype(term, dtype), widened(dtype)); };
  return with_dtype(merged(wide(input), times_alpha(wide(other), args.alpha)), dtype);
}

inline Tensor entries_summed(const args::sum_sparse& args) {
  const Tensor& input = args.input;
  const DimSet all = (DimSet{1} << input.ndim()) - 1;
  const DimSet summed = !args.dim || args.dim->empty() ? all : wrap_dims(*args.dim, input.ndim());
  if (summed == all) {
    const Tensor total = sum(input.values(), std::nullopt, false, args.dtype);
    return args.keepdim ? reshape(total, Dims(input.ndim(), 1)) : total;
  }
  const DType dtype = sum(narrow(input.values(), 0, 0, 0), std::nullopt, false, args.dtype).dtype();
  Coordinates coordinates;
  Dims shape;
  for (int dim = 0; dim < input.ndim(); ++dim) {
    if (contains(summed, dim) && !args.keepdim) continue;
    shape.push_back(contains(summed, dim) ? 1 : input.size(dim));
    coordinates.push_back(contains(summed, dim) ? zeros(input.nnz(), indices_of(input).dtype(), input.device())
                                                : coordinate_of(input, dim));
  }
  const Tensor sums = coalesced(std::move(coordinates), to(input.values(), dtype), shape);
  return args.keepdim ? into_layout(sums, input.layout()) : sums;
}

}  // namespace opdock::rules
