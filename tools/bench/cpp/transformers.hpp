// One linear layer or attention of a model, with its operands.
#pragma once

#include <opdock/tensor.hpp>

#include "layers.hpp"

namespace opdock::bench {

struct LinearCall {
  Tensor input, weight, bias;
};

struct AttentionCall {
  Tensor query, key, value;
  Tensor mask;  ///< additive, or undefined
  bool is_causal;
};

Work linear_by_libtorch(const LinearCall& call);
Work attention_by_libtorch(const AttentionCall& call);

}  // namespace opdock::bench
