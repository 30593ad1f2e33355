// Shape rules and decompositions of sorting, selection and search. Kernels get `dim` as a non-negative number.
#pragma once

#include <cmath>
#include <cstdint>
#include <opdock/args/order.hpp>
#include <opdock/families/histogram.hpp>
#include <opdock/limits.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <opdock/rules.hpp>
#include <tuple>

#include "order_search.hpp"
#include "order_unique.hpp"

namespace opdock::rules {

inline void plan_values_and_indices(Plan& plan, IntSpan shape, DType dtype) {
  plan.result(shape, dtype);
  plan.result(shape, DType::int64);
}

inline void sorted_with_positions(const args::sort& args, Plan& plan) {
  plan.normalise_dim(args.dim, args.input.ndim());
  plan_values_and_indices(plan, args.input.shape(), args.input.dtype());
}

inline void sorted_positions(const args::argsort& args, Plan& plan) {
  plan.normalise_dim(args.dim, args.input.ndim());
  plan.result(args.input.shape(), DType::int64);
}

inline Tensor indices_of_sort(const args::argsort& args) {
  return std::get<1>(sort(args.input, args.dim, args.descending));
}

inline Tensor values_of_sort(const args::msort& args) { return std::get<0>(sort(args.input, 0)); }

inline void one_position_per_row(const args::argsort_rows& args, Plan& plan) {
  if (args.input.ndim() != 2) fail<ValueError>("'input' must be a matrix, got the shape ", args.input.shape());
  plan.result({args.input.size(0)}, DType::int64);
}

/// Each sort keeps the order that the later columns gave to the rows that tie in it.
inline Tensor rows_by_each_column(const args::argsort_rows& args) {
  const Tensor& input = args.input;
  Tensor order = arange(0, input.size(0), 1, DType::int64, input.device());
  for (std::int64_t column = input.size(1) - 1; column >= 0; --column) {
    order = index_select(order, 0, argsort(index_select(select(input, 1, column), 0, order)));
  }
  return order;
}

inline void first_k(const args::topk& args, Plan& plan) {
  const std::int64_t dim = plan.normalise_dim(args.dim, args.input.ndim());
  const std::int64_t length = args.input.size(dim);
  if (args.k < 0 || args.k > length) fail<ValueError>("'k' must be in [0, ", length, "], got ", args.k);
  Dims shape = args.input.shape();
  if (!shape.empty()) shape[dim] = args.k;
  plan_values_and_indices(plan, shape, args.input.dtype());
}

inline std::tuple<Tensor, Tensor> head_of_sort(const args::topk& args) {
  const auto [values, indices] = sort(args.input, args.dim, args.largest);
  if (args.input.ndim() == 0) return {values, indices};
  return {narrow(values, args.dim, 0, args.k), narrow(indices, args.dim, 0, args.k)};
}

inline void middle_of_all(const args::median& args, Plan& plan) {
  if (args.input.numel() == 0 && category(args.input.dtype()) == Category::integer) {
    fail<IndexError>("'input' has the shape ", args.input.shape(), ", and so no element to choose");
  }
  plan.result({}, args.input.dtype());
}

inline Tensor middle_of_flattened(const args::median& args) {
  const Tensor& input = args.input;
  if (input.numel() == 0) return full(Ints(), std::nan(""), input.dtype(), input.device());
  return std::get<0>(median(reshape(input, {-1}), 0));
}

inline void middle_of_slices(const args::median_dim& args, Plan& plan) {
  const std::int64_t dim = plan.normalise_dim(args.dim, args.input.ndim());
  Dims shape = args.input.shape();
  if (args.input.size(dim) == 0) {
    fail<IndexError>("dimension ", dim, " of the shape ", args.input.shape(), " has no element to choose");
  }
  if (!shape.empty()) shape[dim] = 1;
  if (!shape.empty() && !args.keepdim) shape.erase(dim);
  plan_values_and_indices(plan, shape, args.input.dtype());
}

inline std::tuple<Tensor, Tensor> middle_of_sort(const args::median_dim& args) {
  const auto [values, indices] = sort(args.input, args.dim);
  const std::int64_t length = args.input.size(args.dim);
  const Tensor nans = sum(isnan(values), args.dim, true);
  const Tensor rank = where(eq(nans, 0), (length - 1) / 2, sub(length, nans));
  const auto chosen = [&](const Tensor& sorted) {
    const Tensor kept = gather(sorted, args.dim, rank);
    return args.keepdim ? kept : squeeze(kept, args.dim);
  };
  return {chosen(values), chosen(indices)};
}

inline void one_count_per_bin(const args::histc& args, Plan& plan) {
  if (args.bins < 1 || args.bins > kMostBins) fail<ValueError>("'bins' must be in [1, 2^30], got ", args.bins);
  const DType computed = args.input.dtype() == DType::float64 ? DType::float64 : DType::float32;
  for (const double* end : {&args.min, &args.max}) {
    if (args.min != args.max && !(std::isfinite(*end) && in_range(*end, computed))) {
      fail<ValueError>("'", plan.name_of(*end), "' must be finite in ", computed, ", got ", *end);
    }
  }
  if (args.min > args.max) fail<ValueError>("'min' is ", args.min, ", which is above 'max', ", args.max);
  plan.result({args.bins}, args.input.dtype());
}

template <class T>
Tensor counts_in_bins(const args::histc& args) {
  const Bins<T> bins(args);
  const Tensor elements = reshape(args.input, {-1});
  const Tensor inside = logical_and(ge(elements, bins.low), le(elements, bins.high));
  const Tensor position = bins.position(where(inside, elements, bins.low));
  const Tensor bin = where(lt(position, bins.count), to(position, DType::int64), args.bins - 1);
  return scatter_add_(zeros(args.bins, DType::int64, elements.device()), 0, bin, to(inside, DType::int64));
}

inline Tensor histogram_by_scatter(const args::histc& args) {
  return args.input.dtype() == DType::float64 ? counts_in_bins<double>(args) : counts_in_bins<float>(args);
}

}  // namespace opdock::rules
