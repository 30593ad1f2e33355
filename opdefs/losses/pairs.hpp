// Shape rules and decompositions of the losses that pair each element of the input with one of the target.
#pragma once

#include <opdock/ops/copies.hpp>
#include <opdock/promotion.hpp>

#include "../broadcasting.hpp"
#include "shared.hpp"

namespace opdock::rules {

/// Tensors of mixed dtypes meet in float32 at least, so that none is rounded to a half type.
inline void declare_paired_loss(const losses::PairedCall& call, Plan& plan) {
  const DType dtype = promote_types(call.input.dtype(), call.target.dtype());
  bool mixed = false;
  for (const Tensor* tensor : {&call.input, &call.target, call.weight, call.pos_weight}) {
    mixed |= tensor != nullptr && tensor->dtype() != dtype;
  }
  if (mixed) {
    plan.dispatch_on(widened(dtype));
    plan.convert(call.input, widened(dtype));
    plan.convert(call.target, widened(dtype));
    for (const Tensor* weight : {call.weight, call.pos_weight}) {
      if (weight != nullptr) convert_weight(*weight, widened(dtype), plan);
    }
  }
  declare_loss(call.reduction, call.shape, dtype, plan);
}

inline void require_shape_of_input(const Tensor& tensor, const Tensor& input, const Plan& plan) {
  if (tensor.shape() == input.shape()) return;
  fail<ValueError>("'", plan.name_of(tensor), "' must have the input's shape ", input.shape(), ", got ",
                   tensor.shape());
}

template <class Args>
void loss_of_differences(const Args& args, Plan& plan) {
  if (args.target.shape() != args.input.shape()) broadcast_with("target", args.target, args.input.shape());
  if (args.weight) require_shape_of_input(*args.weight, args.input, plan);
  declare_paired_loss(losses::PairedCall(args), plan);
}

template <class Args>
void loss_of_two_classes(const Args& args, Plan& plan) {
  require_shape_of_input(args.target, args.input, plan);
  const losses::PairedCall call(args);
  for (const Tensor* weight : {call.weight, call.pos_weight}) {
    if (weight != nullptr) require_broadcast_to(plan.name_of(*weight), *weight, call.shape);
  }
  declare_paired_loss(call, plan);
}

template <losses::Kind K>
Tensor paired_loss_by_parts(const losses::PairedCall& call) {
  const Tensor positive = call.pos_weight != nullptr ? call.target * *call.pos_weight : call.target;
  Tensor each = losses::loss_of_pair<K>(call.input, call.target, positive);
  if (call.weight != nullptr) each *= *call.weight;
  if (call.mean_is_weighted()) return reduce_losses(each, call.reduction, [&] { return sum(*call.weight); });
  return reduce_losses(each, call.reduction, [&] { return each.numel(); });
}

inline Tensor squared_errors_by_parts(const args::mse_loss& args) {
  return paired_loss_by_parts<losses::Kind::squared>(losses::PairedCall(args));
}

inline Tensor absolute_errors_by_parts(const args::l1_loss& args) {
  return paired_loss_by_parts<losses::Kind::absolute>(losses::PairedCall(args));
}

/// Waits for the device, to check the elements.
inline Tensor binary_entropies_by_parts(const args::binary_cross_entropy& args) {
  if (!item(all(losses::are_probabilities(args.input, args.target))).to<bool>()) {
    fail<ValueError>(losses::kNoProbability);
  }
  return paired_loss_by_parts<losses::Kind::binary>(losses::PairedCall(args));
}

inline Tensor logit_entropies_by_parts(const args::binary_cross_entropy_with_logits& args) {
  return paired_loss_by_parts<losses::Kind::logits>(losses::PairedCall(args));
}

}  // namespace opdock::rules
