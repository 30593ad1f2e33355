// The composites of sampling.yaml. Each calls one random op, and so takes one step.
#pragma once

#include <cstdint>
#include <opdock/args/sampling.hpp>
#include <opdock/ops/reductions.hpp>

#include "broadcasting.hpp"
#include "creation.hpp"
#include "drawing.hpp"
#include "draws/rules.hpp"

namespace opdock::rules {

template <class Args>
Tensor unit_uniform(const Args& args, const Tensor& out) {
  return fill_uniform(unset(args, out), 0, 1, args.generator);
}

template <class Args>
Tensor standard_normal(const Args& args, const Tensor& out) {
  return fill_normal(unset(args, out), 0, 1, args.generator);
}

inline Tensor normal_of_size(const args::normal_size& args, const Tensor& out) {
  return fill_normal(unset(args, out), args.mean, args.std, args.generator);
}

template <class Args>
Tensor whole_numbers(const Args& args, const Tensor& out) {
  std::int64_t low = 0;
  if constexpr (requires { args.low; }) low = args.low;
  const Tensor result = new_tensor(args.size, args, out, DType::int64);
  return random_integers_out(result, args.size, low, args.high, args.generator, result.dtype());
}

inline void require_floating(std::string_view name, const Tensor& tensor) {
  if (category(tensor.dtype()) != Category::floating) {
    fail<TypeError>("'", name, "' must be of ", dtypes::floating, "; got ", tensor.dtype());
  }
}

/// Noise of that `deviation` for a result like `model`: in float32 for the half types, which are then rounded once.
inline Tensor noise_for(const Tensor& model, IntSpan shape, double deviation, const Randomness& generator) {
  return random_normal(shape, 0, deviation, generator, widened(model.dtype()), model.device());
}

inline Tensor scaled_noise(const Tensor& model, IntSpan shape, const Tensor& deviations, const Randomness& generator) {
  require_floating("std", deviations);
  if (deviations.numel() > 0 && !deviations.device().is_meta()) {
    const auto least = item(amin(deviations)).to<double>();
    if (!(least >= 0)) fail<ValueError>("'std' must be at least 0 throughout, got ", least);
  }
  return mul_(noise_for(model, shape, 1, generator), deviations);
}

inline Tensor shifted(const Tensor& noise, const Operand& mean, DType dtype, const Tensor& out) {
  if (can_be(out, noise.shape(), dtype, noise.device())) return add_out(out, noise, mean);
  return add_out(noise.dtype() == dtype ? noise : noise.allocate_like(dtype, noise.device()), noise, mean);
}

inline Tensor normal_around(const args::normal& args, const Tensor& out) {
  require_floating("mean", args.mean);
  const Dims shape = broadcast_with("std", args.std, args.mean.shape());
  return shifted(scaled_noise(args.mean, shape, args.std, args.generator), args.mean, args.mean.dtype(), out);
}

inline Tensor normal_around(const args::normal_means& args, const Tensor& out) {
  require_floating("mean", args.mean);
  return shifted(noise_for(args.mean, args.mean.shape(), args.std, args.generator), args.mean, args.mean.dtype(), out);
}

inline Tensor normal_around(const args::normal_deviations& args, const Tensor& out) {
  return shifted(scaled_noise(args.std, args.std.shape(), args.std, args.generator), args.mean, args.std.dtype(), out);
}

template <class Args>
bool drops_nothing(const Args& args) {
  require_probability(args.p);
  return args.p == 0 || !args.training;
}

inline Tensor drop_elements(const args::dropout& args, const Tensor& out) {
  if (drops_nothing(args)) return args.input;
  if (!can_be(out, args.input.shape(), args.input.dtype(), args.input.device())) {
    return random_drop(args.input, args.p, args.generator);
  }
  return random_drop_out(out, args.input, args.p, args.generator);
}

inline Tensor drop_channels(const args::dropout1d& args, const Tensor& out) {
  const Tensor& input = args.input;
  if (input.ndim() != 2 && input.ndim() != 3) {
    fail<ValueError>("'input' must have 2 or 3 dimensions, got the shape ", input.shape());
  }
  if (drops_nothing(args)) return input;
  require_floating("input", input);
  Dims channels(input.shape());
  channels[input.ndim() - 1] = 1;
  const Tensor factors = random_drop(ones(channels, widened(input.dtype()), input.device()), args.p, args.generator);
  return mul_out(out_or_like(out, input, input.dtype(), input.device()), input, factors);
}

}  // namespace opdock::rules
