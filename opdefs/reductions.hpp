// Shape rules and decompositions of reductions. Kernels get `dim` as a rising list with no negative entry.
#pragma once

#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/scans.hpp>
#include <opdock/ops/unary.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <tuple>

namespace opdock::rules {

inline Dims reduced_shape(const Tensor& input, DimSet reduced, bool keepdim) {
  Dims shape;
  for (int dim = 0; dim < input.ndim(); ++dim) {
    if (!contains(reduced, dim) || keepdim) shape.push_back(contains(reduced, dim) ? 1 : input.shape()[dim]);
  }
  return shape;
}

/// Checks `dim`, and has kernels receive its normal form.
inline DimSet plan_dims(Plan& plan, const Optional<Ints>& dim, const Tensor& input) {
  return plan.normalise_dims(dim, input.ndim());
}
inline DimSet plan_dims(Plan& plan, const std::int64_t& dim, const Tensor& input) {
  return DimSet{1} << plan.normalise_dim(dim, input.ndim());
}
inline DimSet plan_dims(Plan& plan, const Optional<std::int64_t>& dim, const Tensor& input) {
  return dim ? plan_dims(plan, *dim, input) : ~DimSet{0};
}

/// Declares a result, and gives the dimensions that it lacks.
template <class Args>
DimSet plan_reduction(const Args& args, Plan& plan, DType dtype) {
  const DimSet reduced = plan_dims(plan, args.dim, args.input);
  plan.result(reduced_shape(args.input, reduced, args.keepdim), dtype);
  return reduced;
}

/// Converts the input to `dtype` if that is given, and returns the dtype that it then has.
template <class Args>
DType plan_conversion(const Args& args, Plan& plan) {
  if (!args.dtype) return args.input.dtype();
  plan.convert(args.input, *args.dtype);
  plan.dispatch_on(*args.dtype);
  return *args.dtype;
}

/// The dtype of a sum or product.
template <class Args>
DType plan_total(const Args& args, Plan& plan) {
  const DType dtype = plan_conversion(args, plan);
  return args.dtype || category(dtype) >= Category::floating ? dtype : DType::int64;
}

template <class Args>
void totalled(const Args& args, Plan& plan) {
  plan_reduction(args, plan, plan_total(args, plan));
}

inline void averaged(const args::mean& args, Plan& plan) { plan_reduction(args, plan, plan_conversion(args, plan)); }

template <class Args>
void truth_value(const Args& args, Plan& plan) {
  if (args.dim && args.dim->empty()) return plan.result(args.input.shape(), DType::boolean);
  plan_reduction(args, plan, DType::boolean);
}

inline void counted(const args::count_nonzero& args, Plan& plan) {
  plan.result(reduced_shape(args.input, plan_dims(plan, args.dim, args.input), false), DType::int64);
}

inline void require_elements(const Tensor& input, DimSet reduced) {
  for (int dim = 0; input.numel() == 0 && dim < input.ndim(); ++dim) {
    if (contains(reduced, dim) && input.shape()[dim] == 0) {
      fail<IndexError>("dimension ", dim, " of the shape ", input.shape(), " has no element to choose");
    }
  }
}

template <class Args>
void extreme_value(const Args& args, Plan& plan) {
  require_elements(args.input, plan_reduction(args, plan, args.input.dtype()));
}

template <class Args>
void extreme_position(const Args& args, Plan& plan) {
  require_elements(args.input, plan_reduction(args, plan, DType::int64));
}

template <class Args>
void extreme_value_and_position(const Args& args, Plan& plan) {
  extreme_value(args, plan);
  extreme_position(args, plan);
}

/// The number of elements behind each result.
template <class Args>
std::int64_t count_reduced(const Args& args) {
  std::int64_t count = 1;
  for (const std::int64_t dim : *args.dim) count *= args.input.size(dim);
  return count;
}

template <class Args>
Dims result_shape(const Args& args) {
  return reduced_shape(args.input, wrap_dims(*args.dim, args.input.ndim()), args.keepdim);
}

inline Tensor mean_by_sum(const args::mean& args) {
  return div(sum(args.input, args.dim, args.keepdim), count_reduced(args));
}

inline Tensor last_running_product(const args::prod& args) {
  const Tensor& input = args.input;
  const Dims shape = reduced_shape(input, args.dim ? DimSet{1} << *args.dim : ~DimSet{0}, args.keepdim);
  if (input.numel() == 0) return full(shape, 1, input.dtype(), input.device());
  const Tensor factors = args.dim && input.ndim() > 0 ? input : reshape(input, {-1});
  const std::int64_t dim = args.dim.value_or(0);
  Tensor products = reshape(select(cumprod(factors, dim), dim, -1), shape);
  if (category(input.dtype()) < Category::floating) return products;
  // Finite factors with a zero among them give zero, even where the others have overflowed.
  const Tensor is_zero = logical_and(all(isfinite(factors), dim), logical_not(all(factors, dim)));
  return where(logical_and(reshape(is_zero, shape), isnan(products)), 0, products);
}

inline Tensor count_by_sum(const args::count_nonzero& args) { return sum(ne(args.input, false), args.dim); }

inline Tensor any_by_count(const args::any& args) {
  if (args.dim->empty()) return ne(args.input, false);
  return reshape(ne(count_nonzero(args.input, args.dim), 0), result_shape(args));
}

inline Tensor all_by_count(const args::all& args) {
  if (args.dim->empty()) return ne(args.input, false);
  return reshape(eq(count_nonzero(args.input, args.dim), count_reduced(args)), result_shape(args));
}

/// Reverses the order of values, with no overflow. It is its own inverse.
inline Tensor mirrored(const Tensor& input) {
  if (input.dtype() == DType::boolean) return eq(input, false);
  return category(input.dtype()) == Category::integer ? sub(-1, input) : neg(input);
}

inline Tensor amin_by_amax(const args::amin& args) {
  return mirrored(amax(mirrored(args.input), args.dim, args.keepdim));
}

inline Tensor argmin_by_argmax(const args::argmin& args) {
  return argmax(mirrored(args.input), args.dim, args.keepdim);
}

inline Tensor as_numbers(const Tensor& input) {
  return input.dtype() == DType::boolean ? to(input, DType::uint8) : input;
}

inline std::tuple<Tensor, Tensor> largest_along_dim(const args::max_dim& args) {
  return {amax(args.input, args.dim, args.keepdim), argmax(as_numbers(args.input), args.dim, args.keepdim)};
}

inline std::tuple<Tensor, Tensor> smallest_along_dim(const args::min_dim& args) {
  return {amin(args.input, args.dim, args.keepdim), argmin(as_numbers(args.input), args.dim, args.keepdim)};
}

inline Tensor largest_of_all(const args::max& args) { return amax(args.input, std::nullopt, args.keepdim); }
inline Tensor smallest_of_all(const args::min& args) { return amin(args.input, std::nullopt, args.keepdim); }

inline Tensor larger_of_two(const args::max_other& args, const Tensor& out) {
  return out.defined() ? maximum_out(out, args.input, args.other) : maximum(args.input, args.other);
}

inline Tensor smaller_of_two(const args::min_other& args, const Tensor& out) {
  return out.defined() ? minimum_out(out, args.input, args.other) : minimum(args.input, args.other);
}

inline bool close_everywhere(const args::allclose& args) {
  return item(all(isclose(args.input, args.other, args.rtol, args.atol, args.equal_nan))).to<bool>();
}

}  // namespace opdock::rules
