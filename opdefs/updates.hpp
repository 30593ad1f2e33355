// The C++ functions of updates.yaml.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <opdock/families/adamw.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/statistics.hpp>
#include <opdock/plan.hpp>
#include <vector>

namespace opdock::rules {

/// The norm of the norms of the tensors that have elements, in float32 or float64. Undefined if there are none.
inline Tensor joint_norm(const Tensors& tensors, double order) {
  DType dtype = DType::float32;
  std::int64_t count = 0;
  for (const Tensor& tensor : tensors) {
    if (category(tensor.dtype()) != Category::floating) fail<TypeError>("it takes floats; got ", tensor.dtype());
    if (tensor.device() != tensors[0].device()) {
      fail<DeviceError>("'tensors' are on both ", tensors[0].device(), " and ", tensor.device());
    }
    if (tensor.dtype() == DType::float64) dtype = DType::float64;
    count += tensor.numel() > 0 ? 1 : 0;
  }
  if (count == 0) return {};
  const Tensor norms = Tensor::allocate({count}, dtype, tensors[0].device());
  std::int64_t place = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.numel() > 0) norm_out(norms.as_strided({}, {}, place++), tensor, order, std::nullopt, false, dtype);
  }
  return norm(norms, order);
}

inline std::vector<Tensor> scale_by_joint_norm(const args::clip_by_norm& args) {
  if (!(args.max_norm >= 0)) fail<ValueError>("'max_norm' must be zero or more, got ", args.max_norm);
  if (!(args.norm_type > 0)) fail<ValueError>("'norm_type' must be positive, got ", args.norm_type);
  const Tensor total = joint_norm(args.tensors, args.norm_type);
  const Tensor factor = total.defined() ? minimum(args.max_norm / (total + 1e-6), 1) : total;
  std::vector<Tensor> scaled;
  scaled.reserve(args.tensors.size());
  for (const Tensor& tensor : args.tensors) {
    scaled.push_back(tensor.allocate_like(tensor.dtype(), tensor.device()));
    if (tensor.numel() > 0) mul_out(scaled.back(), tensor, factor);
  }
  return scaled;
}

template <class List>
void require_like_params(const List& argument, const Tensors& params, const Plan& plan) {
  const auto& list = read<Tensors>(argument);
  if (list.size() != params.size()) {
    fail<ValueError>("'", plan.name_of(argument), "' has ", list.size(), " tensors, and 'params' ", params.size());
  }
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (list[index].dtype() != params[0].dtype()) {
      fail<TypeError>("'", plan.name_of(argument), "'[", index, "] is ", list[index].dtype(), ", and 'params'[0] is ",
                      params[0].dtype());
    }
    if (list[index].shape() != params[index].shape()) {
      fail<ValueError>("'", plan.name_of(argument), "'[", index, "] must have its parameter's shape ",
                       params[index].shape(), ", got ", list[index].shape());
    }
  }
}

inline void matching_lists(const args::adamw_step_& args, Plan& plan) {
  for (const Tensors* list : {&args.params, &args.grads, &args.exp_avgs, &args.exp_avg_sqs}) {
    require_like_params(*list, args.params, plan);
  }
  if (args.amsgrad && !args.max_exp_avg_sqs) fail<ValueError>("'amsgrad' needs 'max_exp_avg_sqs'");
  if (args.amsgrad) require_like_params(args.max_exp_avg_sqs, args.params, plan);
  if (args.step < 1) fail<ValueError>("'step' counts from 1, got ", args.step);
  for (const double* beta : {&args.beta1, &args.beta2}) {
    if (!(*beta >= 0 && *beta < 1)) fail<ValueError>("'", plan.name_of(*beta), "' must be in [0, 1), got ", *beta);
  }
  for (const double* number : {&args.lr, &args.eps, &args.weight_decay}) {
    if (!(*number >= 0 && std::isfinite(*number))) {
      fail<ValueError>("'", plan.name_of(*number), "' must be finite, and zero or more; got ", *number);
    }
  }
}

inline std::vector<Tensor> adamw_by_parts(const args::adamw_step_& args) {
  const AdamW<double> step(args);
  for (std::size_t index = 0; index < args.params.size(); ++index) {
    const Tensor& gradient = args.grads[index];
    const Tensor first = copy_(args.exp_avgs[index], step.first_moment(args.exp_avgs[index], gradient));
    Tensor second = copy_(args.exp_avg_sqs[index], step.second_moment(args.exp_avg_sqs[index], gradient));
    if (args.amsgrad) second = maximum_((*args.max_exp_avg_sqs)[index], second);
    copy_(args.params[index], step.parameter(args.params[index], first, second));
  }
  return {args.params.begin(), args.params.end()};
}

}  // namespace opdock::rules
