// The decompositions of the softmax ops.
#pragma once

#include <opdock/args/normalisation.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/normalisation.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/unary.hpp>
#include <opdock/plan.hpp>
#include <opdock/rules.hpp>

namespace opdock::rules {

inline Tensor softmax_by_parts(const args::softmax& args) {
  const Tensor weights = exp(args.input - amax(args.input, args.dim, true));
  return weights / sum(weights, args.dim, true);
}

inline Tensor softmin_by_parts(const args::softmin& args) { return softmax(-args.input, args.dim); }

inline Tensor log_softmax_by_parts(const args::log_softmax& args) {
  const Tensor shifted = args.input - amax(args.input, args.dim, true);
  return shifted - log(sum(exp(shifted), args.dim, true));
}

}  // namespace opdock::rules
