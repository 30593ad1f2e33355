// Shape rules that any op definition may name.
#pragma once

#include <opdock/plan.hpp>

namespace opdock::rules {

/// One result like the argument `input`. If the op has an optional `dtype`, that converts the input first.
template <class Args>
void same_as_input(const Args& args, Plan& plan) {
  DType dtype = args.input.dtype();
  if constexpr (requires { args.dtype.value_or(dtype); }) {
    dtype = args.dtype.value_or(dtype);
    plan.convert(args.input, dtype);
    plan.dispatch_on(dtype);
  }
  plan.result(args.input.shape(), dtype);
}

/// Likewise, for an op that works along its argument `dim`.
template <class Args>
void same_along_dim(const Args& args, Plan& plan) {
  plan.normalise_dim(args.dim, args.input.ndim());
  same_as_input(args, plan);
}

}  // namespace opdock::rules
