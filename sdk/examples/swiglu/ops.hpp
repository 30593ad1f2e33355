// The functions that ops.yaml names.
#pragma once

#include <cstdint>
#include <fused/args.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops.hpp>
#include <opdock/plan.hpp>

namespace fused::rules {

/// Checks a call once, for every kernel and device.
inline void halved_along_dim(const args::swiglu& args, opdock::Plan& plan) {
  const std::int64_t dim = plan.normalise_dim(args.dim, args.input.ndim());
  if (args.input.size(dim) % 2 != 0) {
    opdock::fail<opdock::ValueError>("dimension ", dim, " must have an even size, got the shape ", args.input.shape());
  }
  opdock::Dims shape(args.input.shape());
  shape[dim] /= 2;
  plan.result(shape, args.input.dtype());
}

/// Serves a device that has no kernel, and is what `opdock check` holds kernels to.
inline opdock::Tensor swiglu_by_parts(const args::swiglu& args) {
  const std::int64_t half = args.input.size(args.dim) / 2;
  const opdock::Tensor gate = narrow(args.input, args.dim, 0, half);
  return gate * sigmoid(gate) * narrow(args.input, args.dim, half, half);
}

}  // namespace fused::rules
