// Shape rules and decompositions of the losses over several classes.
#pragma once

#include <opdock/ops/copies.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/normalisation.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/promotion.hpp>

#include "shared.hpp"

namespace opdock::rules {

inline void check_class_indices(const losses::ClassCall& call, Plan& plan) {
  const Tensor& target = call.target;
  const Dims shape = call.position_shape();
  if (target.shape() != shape) {
    fail<ValueError>("'target' must have the shape ", IntSpan(shape), " for an input of ", call.input.shape(),
                     call.takes_logits ? ", or that one for probabilities; got " : "; got ", target.shape());
  }
  if (!dtypes::integer.contains(target.dtype())) {
    fail<TypeError>("'target' must hold the integer indices of classes, got ", target.dtype());
  }
  if (call.classes == 0 && target.numel() > 0) fail<IndexError>("'input' has no classes for 'target' to name");
  plan.convert(target, DType::int64);
}

/// Gives the dtype of the result.
inline DType check_probabilities(const losses::ClassCall& call, Plan& plan) {
  if (category(call.input.dtype()) != Category::floating || category(call.target.dtype()) != Category::floating) {
    fail<TypeError>("a 'target' of the input's shape holds probabilities, so both must be floating; got ",
                    call.input.dtype(), " and ", call.target.dtype());
  }
  if (call.ignored >= 0) fail<ValueError>("'ignore_index' needs a 'target' of classes, not of probabilities");
  const DType dtype = promote_types(call.input.dtype(), call.target.dtype());
  plan.convert(call.input, dtype);
  plan.convert(call.target, dtype);
  plan.dispatch_on(dtype);
  return dtype;
}

template <class Args>
void loss_of_classes(const Args& args, Plan& plan) {
  if (args.input.ndim() == 0) fail<ValueError>("'input' needs a dimension for the classes, but is 0-d");
  const losses::ClassCall call(args);
  const DType dtype = call.has_probabilities ? check_probabilities(call, plan) : args.input.dtype();
  if (!call.has_probabilities) check_class_indices(call, plan);
  if (args.weight) {
    if (args.weight->shape() != IntSpan{call.classes}) {
      fail<ValueError>("'weight' must hold one number for each of the ", call.classes, " classes, got the shape ",
                       args.weight->shape());
    }
    convert_weight(*args.weight, widened(dtype), plan);
  }
  declare_loss(call.reduction, call.position_shape(), dtype, plan);
}

inline void loss_of_logits(const args::cross_entropy& args, Plan& plan) {
  if (!(args.label_smoothing >= 0 && args.label_smoothing <= 1)) {
    fail<ValueError>("'label_smoothing' must be in [0, 1], got ", args.label_smoothing);
  }
  loss_of_classes(args, plan);
}

/// Sums `terms` over the classes, each with its weight.
inline Tensor sum_over_classes(const losses::ClassCall& call, const Tensor& terms) {
  if (call.weight == nullptr) return sum(terms, call.dim);
  Dims shape(terms.ndim() - call.dim, 1);
  shape[0] = call.classes;
  return sum(terms * reshape(*call.weight, shape), call.dim);
}

inline Tensor losses_at_classes(const losses::ClassCall& call, const Tensor& log_probabilities) {
  const Tensor counts = call.target != call.ignored;
  const Tensor classes = where(counts, call.target, 0);
  Tensor each = reshape(gather(log_probabilities, call.dim, unsqueeze(classes, call.dim)), classes.shape());
  Tensor weights;
  if (call.weight != nullptr) {
    weights = reshape(index_select(*call.weight, 0, reshape(classes, classes.numel())), classes.shape());
    each *= weights;
  }
  if (call.smoothing > 0) {
    each = each * (1 - call.smoothing) + sum_over_classes(call, log_probabilities) * call.even_share();
  }
  return reduce_losses(where(counts, -each, 0), call.reduction, [&] {
    return weights.defined() ? sum(where(counts, weights, 0)) : to(count_nonzero(counts), each.dtype());
  });
}

inline Tensor picked_losses_by_parts(const args::nll_loss& args) {
  return losses_at_classes(losses::ClassCall(args), args.input);
}

inline Tensor entropies_by_parts(const args::cross_entropy& args) {
  const losses::ClassCall call(args);
  const Tensor log_probabilities = log_softmax(args.input, call.dim);
  if (!call.has_probabilities) return losses_at_classes(call, log_probabilities);
  const Tensor shares = call.smoothing > 0 ? args.target * (1 - call.smoothing) + call.even_share() : args.target;
  const Tensor each = -sum_over_classes(call, log_probabilities * shares);
  return reduce_losses(each, call.reduction, [&] { return call.classes > 0 ? each.numel() : 0; });
}

}  // namespace opdock::rules
