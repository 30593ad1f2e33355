// Shapes, dtypes and contents of new tensors.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/creation.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/unary.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <opdock/promotion.hpp>
#include <opdock/rules.hpp>

namespace opdock::rules {

/// Whether the caller's `out` can be the new tensor. It then also supplies the dtype and device that were not given.
template <class Args>
bool can_fill(const Tensor& out, IntSpan shape, const Args& args) {
  return out.defined() && can_be(out, shape, args.dtype.value_or(out.dtype()), args.device.value_or(out.device()));
}

template <class Args>
Tensor new_tensor(IntSpan shape, const Args& args, const Tensor& out, DType usual = DType::float32) {
  return can_fill(out, shape, args) ? out
                                    : Tensor::allocate(shape, args.dtype.value_or(usual), args.device.value_or(kCpu));
}

/// Serves both the ops that take a `size` and those that take an `input`.
template <class Args>
Tensor unset_of(const Args& args, const Tensor& out, DType usual) {
  if constexpr (requires { args.input; }) {
    const Tensor& input = args.input;
    return out_or_like(out, input, args.dtype.value_or(input.dtype()), args.device.value_or(input.device()));
  } else {
    return new_tensor(args.size, args, out, usual);
  }
}

template <class Args>
Tensor unset(const Args& args, const Tensor& out) {
  return unset_of(args, out, DType::float32);
}

template <class Args>
Tensor all_zero(const Args& args, const Tensor& out) {
  return copy_(unset(args, out), 0);
}

template <class Args>
Tensor all_one(const Args& args, const Tensor& out) {
  return copy_(unset(args, out), 1);
}

template <class Args>
Tensor all_alike(const Args& args, const Tensor& out) {
  return copy_(unset_of(args, out, default_dtype(args.fill_value.category())), args.fill_value);
}

inline Tensor machine_epsilon(const args::eps& args, const Tensor& out) {
  const DType dtype = args.input.dtype();
  if (category(dtype) != Category::floating) fail<TypeError>("it takes ", dtypes::floating, "; got ", dtype);
  return copy_(out_or_like(out, args.input, dtype, args.input.device()), limits_of(dtype).epsilon);
}

inline Tensor identity_matrix(const args::eye& args, const Tensor& out) {
  Tensor matrix = copy_(new_tensor({args.n, args.m.value_or(args.n)}, args, out), 0);
  copy_(diagonal(matrix), 1);
  return matrix;
}

inline std::int64_t integer_range_length(std::int64_t start, std::int64_t end, std::int64_t step) {
  const auto distance = [](std::int64_t a, std::int64_t b) {
    return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
  };
  const std::uint64_t length = start == end ? 0 : ((distance(start, end) - 1) / distance(step, 0)) + 1;
  return static_cast<std::int64_t>(std::min<std::uint64_t>(length, INT64_MAX));
}

inline void require_in_range(const Plan& plan, const Scalar& number, DType dtype) {
  if (!in_range(number, dtype))
    fail<ValueError>("'", plan.name_of(number), "' is ", number, ", which ", dtype, " cannot hold");
}

/// As in PyTorch, an int64 range drops the fractions of its arguments before it counts.
inline void range_length(const args::arange& args, Plan& plan) {
  const bool integers =
      std::max({args.start.category(), args.end.category(), args.step.category()}) < Category::floating;
  const DType dtype = args.dtype.value_or(integers ? DType::int64 : DType::float32);
  for (const Scalar* number : {&args.start, &args.end, &args.step}) {
    if (number->category() == Category::complex || number->kind == OPDOCK_VALUE_UINT) {
      fail<TypeError>("'", plan.name_of(*number), "' must be a float or an int64, got ", *number);
    }
    if (!std::isfinite(number->to<double>())) {
      fail<ValueError>("'", plan.name_of(*number), "' must be finite, got ", *number);
    }
    if (category(dtype) == Category::integer) require_in_range(plan, *number, DType::int64);
  }
  const bool whole = integers || dtype == DType::int64;
  const auto start = whole ? args.start.to<std::int64_t>() : 0;
  const auto end = whole ? args.end.to<std::int64_t>() : 0;
  const auto step = args.step.to<double>();
  if (step == 0) fail<ValueError>("'step' cannot be 0");
  if (whole && std::abs(step) < 1) fail<ValueError>("'step' is ", args.step, ", which is 0 as ", dtype);
  const double steps = (args.end.to<double>() - args.start.to<double>()) / step;
  if (steps < 0 || (start != end && (start < end) != (step > 0))) {
    fail<ValueError>("a 'step' of ", args.step, " leads from ", args.start, " away from ", args.end);
  }
  if (steps >= 0x1p63) fail<ValueError>("the range has more than 2^63 numbers");

  plan.dispatch_on(dtype);
  plan.result({whole ? integer_range_length(start, end, args.step.to<std::int64_t>())
                     : static_cast<std::int64_t>(std::ceil(steps))},
              dtype);
}

inline Tensor range_from_zero(const args::arange_end& args, const Tensor& out) {
  if (out.defined()) return arange_out(out, 0, args.end, 1, args.dtype, args.device);
  return arange(0, args.end, 1, args.dtype, args.device);
}

inline void step_count(const args::linspace& args, Plan& plan) {
  if (args.steps < 0) fail<ValueError>("'steps' cannot be negative, got ", args.steps);
  const bool complex = std::max(args.start.category(), args.end.category()) == Category::complex;
  const DType dtype = args.dtype.value_or(complex ? DType::complex64 : DType::float32);
  if (complex && category(dtype) != Category::complex) {
    fail<TypeError>("complex ends need a complex dtype, got ", dtype);
  }
  require_in_range(plan, args.start, dtype);
  require_in_range(plan, args.end, dtype);
  plan.dispatch_on(dtype);
  plan.result({args.steps}, dtype);
}

}  // namespace opdock::rules
