// Shape rules and decompositions of softmax.
#pragma once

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

}  // namespace opdock::rules
