// What the rules and decompositions of all losses share.
#pragma once

#include <opdock/families/losses.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/plan.hpp>

namespace opdock::rules {

inline void convert_weight(const Tensor& weight, DType dtype, Plan& plan) {
  if (category(weight.dtype()) == Category::complex) fail<TypeError>("'", plan.name_of(weight), "' cannot be complex");
  plan.convert(weight, dtype);
}

inline void declare_loss(losses::Reduction reduction, IntSpan shape, DType dtype, Plan& plan) {
  plan.result(reduction == losses::Reduction::none ? shape : IntSpan(), dtype);
}

/// `divisor()` is that of a mean.
template <class Divisor>
Tensor reduce_losses(const Tensor& each, losses::Reduction reduction, Divisor divisor) {
  if (reduction == losses::Reduction::none) return each;
  return reduction == losses::Reduction::sum ? sum(each) : sum(each) / divisor();
}

}  // namespace opdock::rules
