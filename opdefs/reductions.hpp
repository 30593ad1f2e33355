// Shape rules and decompositions of reductions. Kernels get `dim` as a rising list with no negative entry.
#pragma once

#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/plan.hpp>

namespace opdock::rules {

inline void plan_reduced_result(Plan& plan, const Tensor& input, DimSet reduced, bool keepdim, DType dtype) {
  Dims shape;
  for (int dim = 0; dim < input.ndim(); ++dim) {
    if (!contains(reduced, dim) || keepdim) shape.push_back(contains(reduced, dim) ? 1 : input.shape()[dim]);
  }
  plan.result(shape, dtype);
}

template <class Args>
void plan_accumulation(const Args& args, Plan& plan, DType usual_result) {
  if (args.dtype) {
    plan.convert(args.input, *args.dtype);
    plan.dispatch_on(*args.dtype);
  }
  const DimSet reduced = plan.normalise_dims(args.dim, args.input.ndim());
  plan_reduced_result(plan, args.input, reduced, args.keepdim, args.dtype.value_or(usual_result));
}

inline void summed(const args::sum& args, Plan& plan) {
  const DType dtype = args.input.dtype();
  plan_accumulation(args, plan, category(dtype) < Category::floating ? DType::int64 : dtype);
}

inline void averaged(const args::mean& args, Plan& plan) { plan_accumulation(args, plan, args.input.dtype()); }

inline void require_elements(const Tensor& input, DimSet reduced) {
  for (int dim = 0; input.numel() == 0 && dim < input.ndim(); ++dim) {
    if (contains(reduced, dim) && input.shape()[dim] == 0) {
      fail<IndexError>("dimension ", dim, " of the shape ", input.shape(), " has no element to choose");
    }
  }
}

template <class Args>
void extreme_value(const Args& args, Plan& plan) {
  const DimSet reduced = plan.normalise_dims(args.dim, args.input.ndim());
  require_elements(args.input, reduced);
  plan_reduced_result(plan, args.input, reduced, args.keepdim, args.input.dtype());
}

template <class Args>
void extreme_position(const Args& args, Plan& plan) {
  const DimSet reduced = args.dim ? DimSet{1} << plan.normalise_dim(*args.dim, args.input.ndim()) : ~DimSet{0};
  require_elements(args.input, reduced);
  plan_reduced_result(plan, args.input, reduced, args.keepdim, DType::int64);
}

inline Tensor mean_by_sum(const args::mean& args) {
  std::int64_t count = 1;
  for (const std::int64_t dim : *args.dim) count *= args.input.size(dim);
  return div(sum(args.input, args.dim, args.keepdim), count);
}

inline bool close_everywhere(const args::allclose& args) {
  const Tensor close = isclose(args.input, args.other, args.rtol, args.atol, args.equal_nan);
  return item(sum(close)).to<std::int64_t>() == close.numel();
}

}  // namespace opdock::rules
