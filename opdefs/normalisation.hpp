// Shape rules and decompositions of softmax and the norms.
#pragma once

#include <cstdint>
#include <opdock/args/normalisation.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/unary.hpp>
#include <opdock/plan.hpp>
#include <opdock/rules.hpp>

namespace opdock::rules {

inline Tensor softmax_by_parts(const args::softmax& args) {
  const Tensor weights = exp(args.input - amax(args.input, args.dim, true));
  return weights / sum(weights, args.dim, true);
}

inline void normalised_over_last_dims(const args::layer_norm& args, Plan& plan) {
  const IntSpan shape = args.input.shape();
  const IntSpan last = args.normalized_shape;
  if (last.empty() || last.size() > shape.size() || IntSpan(shape.last(last.size())) != last) {
    fail<ValueError>("'normalized_shape' must be the last sizes of the input's shape ", shape, ", got ", last);
  }
  for (const Optional<Tensor>* parameter : {&args.weight, &args.bias}) {
    if (!*parameter) continue;
    const Tensor& tensor = **parameter;
    if (tensor.shape() != last) {
      fail<ValueError>("'", plan.name_of(tensor), "' must have the shape ", last, ", got ", tensor.shape());
    }
    if (category(tensor.dtype()) == Category::complex) {
      fail<TypeError>("'", plan.name_of(tensor), "' cannot be complex");
    }
    plan.convert(tensor, widened(args.input.dtype()));
  }
  plan.result(shape, args.input.dtype());
}

inline Tensor layer_norm_by_parts(const args::layer_norm& args) {
  Dims dims;
  for (int back = args.normalized_shape.count; back > 0; --back) dims.push_back(-back);
  const Tensor centred = args.input - mean(args.input, dims, true);
  Tensor result = centred * rsqrt(mean(square(centred), dims, true) + args.eps);
  if (args.weight) result *= *args.weight;
  if (args.bias) result += *args.bias;
  return result;
}

}  // namespace opdock::rules
