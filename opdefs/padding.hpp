// `pad`.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <opdock/args/padding.hpp>
#include <opdock/families/padding.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>

#include "host_tables.hpp"

namespace opdock::rules {

/// The size of dimension `dim` of the result.
inline std::int64_t padded_size(const PaddedAxis& axis, int dim) {
  using Mode = PaddedAxis::Mode;
  const auto refuse = [&](const char* rule) {
    fail<ValueError>("'pad' is (", axis.before, ", ", axis.after, ") for dimension ", dim, ", of size ", axis.size,
                     ", but ", rule);
  };
  const std::int64_t widest = std::max(axis.before, axis.after);
  std::int64_t count = 0;
  if (std::min(axis.before, axis.after) < -axis.size || axis.kept() < 0) refuse("it cannot crop more than there is");
  if (__builtin_add_overflow(axis.size, axis.before, &count) || __builtin_add_overflow(count, axis.after, &count)) {
    refuse("a size must be below 2^63");
  }
  if (widest <= 0) return count;
  if (axis.mode == Mode::reflect && widest >= axis.size) refuse("a reflection must be shorter than that size");
  if (axis.mode == Mode::replicate && axis.size == 0) refuse("there is no edge to replicate");
  if (axis.mode == Mode::circular && widest > axis.kept()) refuse("circular padding can go round only once");
  return count;
}

inline Dims padded_shape(const args::pad& args) {
  const int rank = args.input.ndim();
  if (args.pad.count % 2 != 0 || args.pad.count > 2 * rank) {
    fail<ValueError>("'pad' must have two numbers for each of up to ", rank, " dimensions, got ", IntSpan(args.pad));
  }
  Dims shape(args.input.shape());
  for (int dim = rank - (args.pad.count / 2); dim < rank; ++dim) shape[dim] = padded_size(padded_axis(args, dim), dim);
  return shape;
}

inline void padded(const args::pad& args, Plan& plan) {
  const DType dtype = args.input.dtype();
  if (args.value && args.mode != PaddedAxis::Mode::constant && args.value->to<std::complex<double>>() != 0.0) {
    fail<ValueError>("'value' is only for the mode 'constant', got ", *args.value);
  }
  if (args.value && !in_range(*args.value, dtype))
    fail<ValueError>("'value' is ", *args.value, ", which ", dtype, " cannot hold");
  plan.result(padded_shape(args), dtype, args.input);
}

inline Tensor pad_with_constant(const args::pad& args, IntSpan shape) {
  Tensor result = full(shape, args.value.value_or(0), args.input.dtype(), args.input.device());
  Tensor target = result;
  Tensor source = args.input;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    const PaddedAxis axis = padded_axis(args, dim);
    target = narrow(target, dim, std::max<std::int64_t>(axis.before, 0), axis.kept());
    source = narrow(source, dim, std::max<std::int64_t>(-axis.before, 0), axis.kept());
  }
  copy_(target, source);
  return result;
}

inline Tensor pad_by_copies(const args::pad& args) {
  const Dims shape = padded_shape(args);
  if (args.mode == PaddedAxis::Mode::constant) return pad_with_constant(args, shape);
  Tensor result = args.input;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    if (!contains(padded_dims(args), dim)) continue;
    const PaddedAxis axis = padded_axis(args, dim);
    result = select_sources(result, dim, shape[dim], [&](std::int64_t position) { return axis.source(position); });
  }
  return result;
}

}  // namespace opdock::rules
