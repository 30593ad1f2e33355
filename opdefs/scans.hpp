// Shape rules and decompositions of scans.
#pragma once

#include <cstdint>
#include <opdock/args/scans.hpp>
#include <opdock/ops/scans.hpp>
#include <tuple>

#include "reductions.hpp"

namespace opdock::rules {

template <class Args>
void running_total(const Args& args, Plan& plan) {
  plan.normalise_dim(args.dim, args.input.ndim());
  const DType dtype = plan_total(args, plan);
  if (dtype == DType::boolean) fail<TypeError>("'dtype' cannot be bool");
  plan.result(args.input.shape(), dtype);
}

template <class Args>
void running_total_in_place(const Args& args, Plan& plan) {
  plan.normalise_dim(args.dim, args.input.ndim());
  const DType own = args.input.dtype();
  if (args.dtype.value_or(own) != own) fail<TypeError>("'dtype' must be the input's, ", own, ", got ", *args.dtype);
}

template <class Args>
void running_extreme(const Args& args, Plan& plan) {
  plan.normalise_dim(args.dim, args.input.ndim());
  plan.result(args.input.shape(), args.input.dtype());
  plan.result(args.input.shape(), DType::int64);
}

inline Tensor copy_in_shape_of(const Tensor& model, const Tensor& source, DType dtype) {
  return copy_(Tensor::allocate(model.shape(), dtype, model.device()), source);
}

/// Calls `step(earlier, later)` for gaps of 1, 2, 4 and so on. Both are functions that narrow a tensor, to the
/// elements that lie that gap apart.
template <class Step>
void for_each_doubling(const Tensor& input, std::int64_t dim, Step step) {
  const std::int64_t length = input.size(dim);
  for (std::int64_t gap = 1; gap < length; gap *= 2) {
    step([&](const Tensor& tensor) { return narrow(tensor, dim, 0, length - gap); },
         [&](const Tensor& tensor) { return narrow(tensor, dim, gap, length - gap); });
  }
}

inline Tensor sums_by_doubling(const args::cumsum& args) {
  const DType own = args.input.dtype();
  Tensor sums = copy_in_shape_of(args.input, args.input, category(own) < Category::floating ? DType::int64 : own);
  for_each_doubling(sums, args.dim, [&](auto earlier, auto later) { add_(later(sums), earlier(sums)); });
  return sums;
}

inline Tensor sums_in_place(const args::cumsum_& args) { return cumsum_out(args.input, args.input, args.dim); }
inline Tensor products_in_place(const args::cumprod_& args) { return cumprod_out(args.input, args.input, args.dim); }

/// A later element replaces an earlier one if it `matches` it, or is NaN.
inline std::tuple<Tensor, Tensor> extremes_by_doubling(const Tensor& input, std::int64_t dim,
                                                       Tensor (*matches)(Operand, Operand)) {
  Dims along(input.ndim(), 1);
  if (input.ndim() > 0) along[dim] = input.size(dim);
  const Tensor positions = reshape(arange(0, input.size(dim), 1, DType::int64, input.device()), along);
  const Tensor values = copy_in_shape_of(input, input, input.dtype());
  const Tensor indices = copy_in_shape_of(input, positions, DType::int64);
  for_each_doubling(input, dim, [&](auto earlier, auto later) {
    const Tensor stays = logical_or(matches(later(values), earlier(values)), ne(later(values), later(values)));
    for (const Tensor& each : {values, indices}) where_out(later(each), stays, later(each), earlier(each));
  });
  return {values, indices};
}

inline std::tuple<Tensor, Tensor> largest_by_doubling(const args::cummax& args) {
  return extremes_by_doubling(args.input, args.dim, ge);
}

inline std::tuple<Tensor, Tensor> smallest_by_doubling(const args::cummin& args) {
  return extremes_by_doubling(args.input, args.dim, le);
}

}  // namespace opdock::rules
