// Shape rules and decompositions of statistics.yaml. Kernels get `dim` as those of reductions do.
#pragma once

#include <algorithm>
#include <cmath>
#include <opdock/args/statistics.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/statistics.hpp>
#include <opdock/promotion.hpp>

#include "reductions.hpp"

namespace opdock::rules {

/// Kernels always get a `correction`, and ignore `unbiased`.
template <class Args>
void spread(const Args& args, Plan& plan) {
  if (args.unbiased && args.correction) fail<TypeError>("'unbiased' and 'correction' cannot both be given");
  if (!args.correction) plan.replace(args.correction, args.unbiased.value_or(true) ? 1.0 : 0.0);
  plan_reduction(args, plan, real_part(args.input.dtype()));
}

inline void log_of_sum(const args::logsumexp& args, Plan& plan) {
  const DType dtype = args.input.dtype();
  plan_reduction(args, plan, category(dtype) < Category::floating ? DType::float32 : dtype);
}

/// Kernels always get a `p`.
inline void normed(const args::norm& args, Plan& plan) {
  const DType own = args.input.dtype();
  const DType dtype = plan_conversion(args, plan);
  if (category(dtype) != category(own) || promote_types(own, dtype) != dtype) {
    fail<TypeError>("'dtype' must be the input's, ", own, ", or a wider one of its kind; got ", dtype);
  }
  if (!args.p) plan.replace(args.p, 2.0);
  if (std::isnan(*args.p)) fail<ValueError>("'p' cannot be NaN");
  const DimSet reduced = plan_reduction(args, plan, real_part(dtype));
  if (*args.p < 0 || std::isinf(*args.p)) require_elements(args.input, reduced);
}

inline Tensor variance_by_parts(const args::var& args) {
  const std::int64_t count = count_reduced(args);
  const double divisor = count == 0 ? 0 : std::max(static_cast<double>(count) - *args.correction, 0.0);
  if (category(args.input.dtype()) == Category::complex) {
    const auto of = [&](const Tensor& part) { return var(part, args.dim, std::nullopt, args.keepdim, 0.0); };
    return div(add(of(real(args.input)), of(imag(args.input))), divisor / static_cast<double>(count));
  }
  const Tensor distances = sub(args.input, mean(args.input, args.dim, true));
  // The second mean is what rounding kept from the first.
  sub_(distances, mean(distances, args.dim, true));
  return div(sum(mul_(distances, distances), args.dim, args.keepdim), divisor);
}

inline Tensor root_of_variance(const args::std& args) {
  return sqrt(var(args.input, args.dim, std::nullopt, args.keepdim, args.correction));
}

inline Tensor variance_of_all(const args::var_whole& args) { return var(args.input, std::nullopt, args.unbiased); }
inline Tensor deviation_of_all(const args::std_whole& args) { return std(args.input, std::nullopt, args.unbiased); }

/// Keeps each element finite, and at `lowest` or above.
inline Tensor bounded(const Tensor& input, const Scalar& lowest) {
  return minimum(maximum(input, lowest), limits_of(input.dtype()).highest);
}

inline Tensor logsumexp_by_parts(const args::logsumexp& args) {
  const Tensor input = category(args.input.dtype()) < Category::floating ? to(args.input, DType::float32) : args.input;
  if (input.numel() == 0) return full(result_shape(args), -HUGE_VAL, input.dtype(), input.device());
  const Tensor peak = bounded(amax(input, args.dim, true), limits_of(input.dtype()).lowest);
  return reshape(add(log(sum(exp_(sub(input, peak)), args.dim, true)), peak), result_shape(args));
}

inline Tensor norm_by_parts(const args::norm& args) {
  const double p = *args.p;
  if (p == 0) return reshape(count_nonzero(args.input, args.dim), result_shape(args));
  const Tensor sizes = abs(args.input);
  if (category(args.input.dtype()) == Category::complex) return norm(sizes, p, args.dim, args.keepdim);
  if (p == 1 || sizes.numel() == 0) return sum(sizes, args.dim, args.keepdim);
  const Tensor leading = p > 0 ? amax(sizes, args.dim, true) : amin(sizes, args.dim, true);
  if (std::isinf(p)) return reshape(leading, result_shape(args));

  // The leading term becomes 1. A small power cannot overflow, and would make much of a ratio that underflows.
  const Tensor scale = bounded(leading, sizes.dtype() == DType::float64 ? 0x1p-1074 : 0x1p-149);
  const Tensor terms = std::abs(p) < 1 ? div_(pow_(sizes, p), pow(scale, p)) : pow_(div_(sizes, scale), p);
  const Tensor half_root = pow(sum(terms, args.dim, true), 0.5 / p);
  return reshape(mul(mul(scale, half_root), half_root), result_shape(args));
}

inline Tensor frobenius_norm(const args::norm_named& args) {
  return norm(args.input, 2.0, args.dim, args.keepdim, args.dtype);
}

}  // namespace opdock::rules
