// Shape rules that any op definition may name, and what composites share.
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

/// Whether the caller's `out`, which may be undefined, can itself be a result of this kind.
inline bool can_be(const Tensor& out, IntSpan shape, DType dtype, Device device) {
  return out.defined() && out.shape() == shape && out.dtype() == dtype && out.device() == device;
}

/// `out` if it can be the result, or else a new tensor with the shape and order of strides of `model`.
inline Tensor out_or_like(const Tensor& out, const Tensor& model, DType dtype, Device device) {
  return can_be(out, model.shape(), dtype, device) ? out : model.allocate_like(dtype, device);
}

}  // namespace opdock::rules
