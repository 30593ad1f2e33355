// What the general random ops take and give.
#pragma once

#include <cmath>
#include <cstdint>
#include <opdock/args/draws.hpp>
#include <opdock/limits.hpp>
#include <opdock/plan.hpp>
#include <opdock/rules.hpp>
#include <opdock/sampling/bounds.hpp>

namespace opdock::rules {

/// One result. Kernels and decompositions always get a `dtype`.
template <class Args>
DType plan_drawn(const Args& args, Plan& plan, IntSpan shape, DType usual) {
  const DType dtype = args.dtype.value_or(usual);
  if (!Args::kDTypes.contains(dtype)) fail<TypeError>("it takes ", Args::kDTypes, "; got ", dtype);
  count_elements(shape);
  plan.replace(args.dtype, dtype);
  plan.dispatch_on(dtype);
  plan.result(shape, dtype);
  return dtype;
}

/// Gives the dtype in which the bounds must hold. Where a half type is widened, only `stored_as` still tells of it.
template <class Args>
DType plan_bounded(const Args& args, Plan& plan) {
  const DType dtype = plan_drawn(args, plan, args.size, DType::float32);
  if (args.stored_as && dtype != DType::float32) fail<ValueError>("'stored_as' is for a float32 result, not ", dtype);
  if (is_half(dtype)) {
    const auto own = dtype == DType::float16 ? Args::StoredAs::float16 : Args::StoredAs::bfloat16;
    plan.replace(args.stored_as, static_cast<std::int64_t>(own));
  }
  return sampling::stored_dtype(args);
}

inline void require_probability(double p) {
  if (!(p >= 0 && p <= 1)) fail<ValueError>("'p' must be in [0, 1], got ", p);
}

inline void require_ordered(double a, double b) {
  if (!(a <= b)) fail<ValueError>("'a' cannot be above 'b', got ", a, " and ", b);
}

/// Whether `dtype` holds each whole number from `least` to `greatest` exactly.
inline bool holds_integers(DType dtype, std::int64_t least, std::int64_t greatest) {
  if (dtype == DType::int64) return true;
  const Limits limits = limits_of(dtype);
  if (category(dtype) != Category::floating) {
    return least >= limits.lowest.to<std::int64_t>() && greatest <= limits.highest.to<std::int64_t>();
  }
  const auto reach = static_cast<std::int64_t>(2 / limits.epsilon);
  return least >= -reach && greatest <= reach;
}

inline void bits_of_size(const args::random_bits& args, Plan& plan) { plan_drawn(args, plan, args.size, DType::int32); }

inline void uniform_fits(const args::random_uniform& args, Plan& plan) {
  const DType dtype = plan_bounded(args, plan);
  if (args.a == 0 && args.b == 1) return;
  require_ordered(args.a, args.b);
  const auto highest = limits_of(dtype).highest.to<double>();
  if (args.a < -highest || args.b > highest || !(args.b - args.a <= highest)) {
    fail<ValueError>(dtype, " must hold 'a', 'b' and their distance, got ", args.a, " and ", args.b);
  }
  if (args.a < args.b && sampling::Bounds::half_open(args.a, args.b, dtype).empty()) {
    fail<ValueError>("no ", dtype, " lies from 'a' up to 'b', in [", args.a, ", ", args.b, ")");
  }
}

inline void normal_fits(const args::random_normal& args, Plan& plan) {
  plan_drawn(args, plan, args.size, DType::float32);
  if (!(args.std >= 0)) fail<ValueError>("'std' must be at least 0, got ", args.std);
}

inline void trunc_normal_fits(const args::random_trunc_normal& args, Plan& plan) {
  const DType dtype = plan_bounded(args, plan);
  const auto highest = limits_of(widened(dtype)).highest.to<double>();
  if (!(args.std > 0 && args.std <= highest / 2)) fail<ValueError>("'std' must be positive and finite, got ", args.std);
  if (!(std::abs(args.mean) <= highest)) fail<ValueError>("'mean' must be finite, got ", args.mean);
  require_ordered(args.a, args.b);
  if (sampling::Bounds::closed(args.a, args.b, dtype).empty()) {
    fail<ValueError>("no finite ", dtype, " lies from 'a' to 'b', in [", args.a, ", ", args.b, "]");
  }
}

inline void integers_fit(const args::random_integers& args, Plan& plan) {
  const DType dtype = plan_drawn(args, plan, args.size, DType::int64);
  if (args.low >= args.high) fail<ValueError>("'low' must be below 'high', got ", args.low, " and ", args.high);
  if (!holds_integers(dtype, args.low, args.high - 1)) {
    fail<ValueError>(dtype, " cannot hold each integer from 'low' up to 'high', in [", args.low, ", ", args.high, ")");
  }
}

inline void drop_fits(const args::random_drop& args, Plan& plan) {
  require_probability(args.p);
  plan.result(args.input.shape(), args.input.dtype(), args.input);
}

inline void permutation_fits(const args::randperm& args, Plan& plan) {
  if (args.n < 0) fail<ValueError>("'n' cannot be negative, got ", args.n);
  const DType dtype = plan_drawn(args, plan, {args.n}, DType::int64);
  if (!holds_integers(dtype, 0, args.n - 1)) fail<ValueError>(dtype, " cannot hold each integer below 'n', ", args.n);
}

inline void samples_per_row(const args::multinomial& args, Plan& plan) {
  const Tensor& input = args.input;
  if (input.ndim() != 1 && input.ndim() != 2) {
    fail<ValueError>("'input' must have 1 or 2 dimensions, got the shape ", input.shape());
  }
  if (input.size(-1) == 0) fail<ValueError>("'input' has no classes");
  if (args.num_samples < 1) fail<ValueError>("'num_samples' must be positive, got ", args.num_samples);
  if (!args.replacement && args.num_samples > input.size(-1)) {
    fail<ValueError>("without replacement, 'num_samples' can be at most the ", input.size(-1), " classes, got ",
                     args.num_samples);
  }
  Dims shape(input.shape());
  shape[input.ndim() - 1] = args.num_samples;
  plan.result(shape, DType::int64);
}

}  // namespace opdock::rules
