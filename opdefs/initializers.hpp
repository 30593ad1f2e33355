// The composites of initializers.yaml.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <opdock/args/initializers.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/copies.hpp>

#include "drawing.hpp"

namespace opdock::rules {

/// The argument `tensor`, which the ops that fill it know as `out`.
template <class Args>
const Tensor& weight_of(const Args& args) {
  const Tensor& weight = args.tensor;
  if (weight.is_read_only()) fail<ValueError>("'tensor' is read-only");
  for (int dim = 0; dim < weight.ndim() && !weight.is_contiguous(); ++dim) {
    if (weight.size(dim) > 1 && weight.stride(dim) == 0) {
      fail<ValueError>("'tensor' is a broadcast view, whose elements share memory and so cannot be written");
    }
  }
  return weight;
}

inline Tensor uniform_with_diagonal(const args::uniform_& args) {
  const Tensor& tensor = weight_of(args);
  if (args.diag_num < 0) fail<ValueError>("'diag_num' cannot be negative, got ", args.diag_num);
  if (args.diag_step < 0) fail<ValueError>("'diag_step' cannot be negative, got ", args.diag_step);
  if (args.diag_num == 0) return fill_uniform(tensor, args.a, args.b, args.generator);
  const std::int64_t step = std::min(args.diag_step, tensor.numel()) + 1;
  if (args.diag_num > divide_up(tensor.numel(), step)) {
    fail<ValueError>("a 'diag_num' of ", args.diag_num, " with a 'diag_step' of ", args.diag_step, " reaches past the ",
                     tensor.numel(), " elements of 'tensor'");
  }
  if (!in_range(args.diag_val, tensor.dtype()))
    fail<ValueError>(tensor.dtype(), " cannot hold 'diag_val', ", args.diag_val);
  const Tensor flat =
      tensor.is_contiguous() ? tensor : Tensor::allocate(tensor.shape(), tensor.dtype(), tensor.device());
  copy_(fill_uniform(flat, args.a, args.b, args.generator).as_strided({args.diag_num}, {step}), args.diag_val);
  return tensor.is_contiguous() ? tensor : copy_(tensor, flat);
}

inline Tensor normal_in_place(const args::normal_& args) {
  return fill_normal(weight_of(args), args.mean, args.std, args.generator);
}

inline Tensor trunc_normal_in_place(const args::trunc_normal_& args) {
  const double a = args.a.value_or(args.mean - (2 * args.std));
  const double b = args.b.value_or(args.mean + (2 * args.std));
  return random_trunc_normal_out(weight_of(args), args.tensor.shape(), args.mean, args.std, a, b, args.generator,
                                 args.tensor.dtype());
}

/// Along dimension 1 it is the fan in, and along 0 the fan out. That of an empty weight counts as 1.
inline double fan_along(const Tensor& weight, int dim) {
  if (weight.ndim() < 2) fail<ValueError>("'tensor' needs 2 dimensions to have fans, got the shape ", weight.shape());
  const std::int64_t fan = weight.numel() > 0 ? weight.numel() / weight.size(1 - dim) : 1;
  return static_cast<double>(fan);
}

template <class Args>
double kaiming_gain(const Args& args) {
  switch (args.nonlinearity) {
    case Args::Nonlinearity::tanh: return 5.0 / 3;
    case Args::Nonlinearity::relu: return std::numbers::sqrt2;
    case Args::Nonlinearity::leaky_relu: return std::sqrt(2 / (1 + (args.a * args.a)));
    case Args::Nonlinearity::selu: return 0.75;
    default: return 1;
  }
}

template <class Args>
double kaiming_deviation(const Args& args) {
  if (std::isnan(args.a)) fail<ValueError>("'a' cannot be NaN");
  if (args.fan && *args.fan < 1) fail<ValueError>("'fan' must be positive, got ", *args.fan);
  const double fan =
      args.fan ? static_cast<double>(*args.fan) : fan_along(args.tensor, args.mode == Args::Mode::fan_in ? 1 : 0);
  return kaiming_gain(args) / std::sqrt(fan);
}

template <class Args>
double xavier_deviation(const Args& args) {
  if (!(args.gain >= 0)) fail<ValueError>("'gain' must be at least 0, got ", args.gain);
  return args.gain * std::sqrt(2 / (fan_along(args.tensor, 0) + fan_along(args.tensor, 1)));
}

inline Tensor fill_centred_uniform(const Tensor& tensor, double deviation, const Randomness& generator) {
  return fill_uniform(tensor, -std::numbers::sqrt3 * deviation, std::numbers::sqrt3 * deviation, generator);
}

inline Tensor kaiming_uniform(const args::kaiming_uniform_& args) {
  return fill_centred_uniform(weight_of(args), kaiming_deviation(args), args.generator);
}
inline Tensor kaiming_normal(const args::kaiming_normal_& args) {
  return fill_normal(weight_of(args), 0, kaiming_deviation(args), args.generator);
}
inline Tensor xavier_uniform(const args::xavier_uniform_& args) {
  return fill_centred_uniform(weight_of(args), xavier_deviation(args), args.generator);
}
inline Tensor xavier_normal(const args::xavier_normal_& args) {
  return fill_normal(weight_of(args), 0, xavier_deviation(args), args.generator);
}

inline Tensor dirac(const args::dirac_& args) {
  const Tensor& weight = weight_of(args);
  if (weight.ndim() < 3 || weight.ndim() > 5) {
    fail<ValueError>("'tensor' must have 3 to 5 dimensions, got the shape ", weight.shape());
  }
  if (args.groups < 1 || weight.size(0) % args.groups != 0) {
    fail<ValueError>("'groups' must be a positive divisor of the ", weight.size(0), " filters, got ", args.groups);
  }
  if (copy_(weight, 0).numel() == 0) return weight;
  const std::int64_t filters = weight.size(0) / args.groups;
  std::int64_t centre = 0;
  for (int dim = 2; dim < weight.ndim(); ++dim) centre += weight.size(dim) / 2 * weight.stride(dim);
  copy_(weight.as_strided({args.groups, std::min(filters, weight.size(1))},
                          {filters * weight.stride(0), weight.stride(0) + weight.stride(1)}, centre),
        1);
  return weight;
}

inline Tensor bilinear_kernel(const args::bilinear_kernel_& args) {
  const Tensor& weight = weight_of(args);
  if (category(weight.dtype()) != Category::floating)
    fail<TypeError>("it takes ", dtypes::floating, "; got ", weight.dtype());
  if (weight.ndim() != 4 || weight.size(2) != weight.size(3)) {
    fail<ValueError>("'tensor' must have 4 dimensions and square filters, got the shape ", weight.shape());
  }
  if (weight.numel() == 0 || weight.device().is_meta()) return copy_(weight, 0);
  const std::int64_t side = weight.size(2);
  const auto tent = [side](std::int64_t place) {
    return 1 - (std::abs(static_cast<double>((2 * place) + 1 - side)) / static_cast<double>(side + (side % 2)));
  };
  const Tensor filter = Tensor::allocate({side, side}, DType::float64);
  for (std::int64_t cell = 0; cell < filter.numel(); ++cell)
    filter.data<double>()[cell] = tent(cell / side) * tent(cell % side);
  return copy_(weight, to(to(filter, weight.dtype()), weight.device()));
}

}  // namespace opdock::rules
