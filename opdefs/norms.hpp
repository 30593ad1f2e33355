// Shape rules and decompositions of the normalising layers.
#pragma once

#include <cstdint>
#include <opdock/args/norms.hpp>
#include <opdock/families/channels_last.hpp>
#include <opdock/limits.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/norms.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/unary.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <opdock/rules.hpp>
#include <string_view>
#include <tuple>

namespace opdock::rules {

/// Has a weight, bias or statistic arrive in the dtype in which `input` computes.
inline void take_parameter(Plan& plan, const Tensor& parameter, IntSpan shape, const Tensor& input) {
  if (parameter.shape() != shape) {
    fail<ValueError>("'", plan.name_of(parameter), "' must have the shape ", shape, ", got ", parameter.shape());
  }
  if (category(parameter.dtype()) == Category::complex) {
    fail<TypeError>("'", plan.name_of(parameter), "' cannot be complex");
  }
  plan.convert(parameter, widened(input.dtype()));
}

template <class Args>
void take_weight_and_bias(const Args& args, Plan& plan, IntSpan shape) {
  if (args.weight) take_parameter(plan, *args.weight, shape, args.input);
  if constexpr (requires { args.bias; }) {
    if (args.bias) take_parameter(plan, *args.bias, shape, args.input);
  }
}

inline void require_eps(double eps) {
  if (!(eps >= 0)) fail<ValueError>("'eps' cannot be negative, got ", eps);
}

template <class Args>
void normalised_over_last_dims(const Args& args, Plan& plan) {
  const IntSpan shape = args.input.shape();
  const IntSpan last = args.normalized_shape;
  if (last.empty() || last.size() > shape.size() || IntSpan(shape.last(last.size())) != last) {
    fail<ValueError>("'normalized_shape' must be the last sizes of the input's shape ", shape, ", got ", last);
  }
  take_weight_and_bias(args, plan, last);
  plan.result(shape, args.input.dtype());
}

inline void layer_norm_shape(const args::layer_norm& args, Plan& plan) {
  require_eps(args.eps);
  normalised_over_last_dims(args, plan);
}

inline void rms_norm_shape(const args::rms_norm& args, Plan& plan) {
  normalised_over_last_dims(args, plan);
  if (args.eps) {
    require_eps(*args.eps);
  } else if (category(args.input.dtype()) == Category::floating) {
    plan.replace(args.eps, limits_of(widened(args.input.dtype())).epsilon);
  }
}

inline std::int64_t count_channels(const Tensor& input) {
  if (input.ndim() < 2) fail<ValueError>("'input' needs a batch and channels, got the shape ", input.shape());
  return input.shape()[1];
}

template <class Args>
void normalised_by_channel(const Args& args, Plan& plan, bool keeps_order = true) {
  require_eps(args.eps);
  take_weight_and_bias(args, plan, {count_channels(args.input)});
  const Tensor row_major;
  plan.result(args.input.shape(), args.input.dtype(), keeps_order ? args.input : row_major);
}

inline void group_norm_shape(const args::group_norm& args, Plan& plan) {
  const std::int64_t channels = count_channels(args.input);
  if (args.num_groups < 1 || channels % args.num_groups != 0) {
    fail<ValueError>("'num_groups' must be a positive divisor of the ", channels, " channels, got ", args.num_groups);
  }
  normalised_by_channel(args, plan, !args.input.is_contiguous() && is_channels_last(args.input));
}

inline void batch_norm_inference_shape(const args::batch_norm_inference& args, Plan& plan) {
  normalised_by_channel(args, plan);
  take_parameter(plan, args.running_mean, {args.input.size(1)}, args.input);
  take_parameter(plan, args.running_var, {args.input.size(1)}, args.input);
}

inline void batch_norm_training_shape(const args::batch_norm_training& args, Plan& plan) {
  normalised_by_channel(args, plan);
  const std::int64_t channels = args.input.size(1);
  if (channels > 0 && args.input.numel() == channels) {
    fail<ValueError>("training needs more than one value in each channel, and 'input' has the shape ",
                     args.input.shape());
  }
  if (args.eps == 0) fail<ValueError>("training needs a positive 'eps'");
  plan.result({channels}, widened(args.input.dtype()));
  plan.result({channels}, widened(args.input.dtype()));
}

inline Dims last_dims(int count) {
  Dims dims;
  for (int back = count; back > 0; --back) dims.push_back(-back);
  return dims;
}

/// A mean that is rounded leaves a residue, which matters where the elements lie closer to each other than to zero.
inline Tensor centred_along(const Tensor& input, const Tensor& rounded_mean, const Dims& dims) {
  Tensor centred = input - rounded_mean;
  centred -= mean(centred, dims, true);
  return centred;
}

inline Tensor standardised(const Tensor& input, const Dims& dims, double eps) {
  Tensor result = centred_along(input, mean(input, dims, true), dims);
  result *= rsqrt(mean(square(result), dims, true) + eps);
  return result;
}

inline Tensor layer_norm_by_parts(const args::layer_norm& args) {
  Tensor result = standardised(args.input, last_dims(args.normalized_shape.count), args.eps);
  if (args.weight) result *= *args.weight;
  if (args.bias) result += *args.bias;
  return result;
}

inline Tensor rms_norm_by_parts(const args::rms_norm& args) {
  Tensor result =
      args.input * rsqrt(mean(square(args.input), last_dims(args.normalized_shape.count), true) + *args.eps);
  if (args.weight) result *= *args.weight;
  return result;
}

/// One number for each channel, in the shape that broadcasts against `input`.
inline Tensor along_channels(const Tensor& numbers, const Tensor& input) {
  Dims shape(input.ndim() - 1, 1);
  shape[0] = input.size(1);
  return reshape(numbers, shape);
}

template <class Args>
Tensor with_channel_parameters(Tensor result, const Args& args) {
  if (args.weight) result *= along_channels(*args.weight, result);
  if (args.bias) result += along_channels(*args.bias, result);
  return result;
}

inline Tensor group_norm_by_parts(const args::group_norm& args) {
  const Tensor groups = reshape(args.input, {args.input.size(0), args.num_groups, -1});
  return with_channel_parameters(reshape(standardised(groups, {2}, args.eps), args.input.shape()), args);
}

inline Tensor batch_norm_inference_by_parts(const args::batch_norm_inference& args) {
  Tensor scale = rsqrt(args.running_var + args.eps);
  if (args.weight) scale *= *args.weight;
  Tensor result = args.input - along_channels(args.running_mean, args.input);
  result *= along_channels(scale, result);
  if (args.bias) result += along_channels(*args.bias, result);
  return result;
}

inline std::tuple<Tensor, Tensor, Tensor> batch_norm_training_by_parts(const args::batch_norm_training& args) {
  const Tensor& input = args.input;
  Dims dims = last_dims(input.ndim());
  dims.erase(1);
  const Tensor means = mean(input, dims, true);
  const Tensor result = centred_along(input, means, dims);
  const Tensor variances = mean(square(result), dims, true);
  result *= rsqrt(variances + args.eps);
  const std::int64_t count = input.numel() / input.size(1);
  const double unbiased = static_cast<double>(count) / static_cast<double>(count - 1);
  return {with_channel_parameters(result, args), reshape(means, {-1}), reshape(variances * unbiased, {-1})};
}

/// Whatever could stop the second update is found before the first.
inline void require_updatable(std::string_view name, const Tensor& statistic, const Tensor& input) {
  const std::int64_t channels = count_channels(input);
  if (statistic.shape() != IntSpan{channels}) {
    fail<ValueError>("'", name, "' must have the shape [", channels, "], got ", statistic.shape());
  }
  if (category(statistic.dtype()) != Category::floating) {
    fail<TypeError>("training writes to '", name, "', which must be floating; got ", statistic.dtype());
  }
  if (statistic.device() != input.device()) {
    fail<DeviceError>("'", name, "' is on ", statistic.device(), ", but 'input' is on ", input.device());
  }
  if (statistic.is_read_only() || (channels > 1 && statistic.stride(0) == 0)) {
    fail<ValueError>("training writes to '", name, "', which is read-only or a broadcast view");
  }
}

/// The caller's `out` is thus written, or refused, before the running statistics change.
inline std::tuple<Tensor, Tensor, Tensor> train_into(const Tensor& out, const args::batch_norm& args) {
  const Tensor& input = args.input;
  if (!out.defined()) return batch_norm_training(input, args.weight, args.bias, args.eps);
  const Tensor means = Tensor::allocate({count_channels(input)}, widened(input.dtype()), input.device());
  const Tensor variances = means.allocate_like(means.dtype(), means.device());
  batch_norm_training_out(out, means, variances, input, args.weight, args.bias, args.eps);
  return {out, means, variances};
}

inline Tensor batch_norm_in_either_mode(const args::batch_norm& args, const Tensor& out) {
  const Tensor& input = args.input;
  if (args.running_mean.is_none() != args.running_var.is_none() || !(args.training || args.running_mean)) {
    fail<ValueError>("it takes both 'running_mean' and 'running_var', or in training neither");
  }
  if (!args.training) {
    const Tensor& means = *args.running_mean;
    const Tensor& variances = *args.running_var;
    return out.defined() ? batch_norm_inference_out(out, input, means, variances, args.weight, args.bias, args.eps)
                         : batch_norm_inference(input, means, variances, args.weight, args.bias, args.eps);
  }
  if (args.running_mean) {
    require_updatable("running_mean", *args.running_mean, input);
    require_updatable("running_var", *args.running_var, input);
  }
  const auto [result, means, variances] = train_into(out, args);
  if (args.running_mean && input.numel() > 0) {
    lerp_(*args.running_mean, means, args.momentum);
    lerp_(*args.running_var, variances, args.momentum);
  }
  return result;
}

}  // namespace opdock::rules
