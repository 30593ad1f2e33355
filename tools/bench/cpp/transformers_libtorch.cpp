#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <c10/core/InferenceMode.h>

#include <optional>

#include "layers_libtorch.hpp"
#include "transformers.hpp"

namespace opdock::bench {

Work linear_by_libtorch(const LinearCall& call) {
  return [input = libtorch_view(call.input), weight = libtorch_view(call.weight), bias = libtorch_view(call.bias)] {
    const c10::InferenceMode without_autograd;
    at::linear(input, weight, bias);
  };
}

Work attention_by_libtorch(const AttentionCall& call) {
  return [query = libtorch_view(call.query), key = libtorch_view(call.key), value = libtorch_view(call.value),
          mask = call.mask.defined() ? std::optional(libtorch_view(call.mask)) : std::nullopt,
          is_causal = call.is_causal] {
    const c10::InferenceMode without_autograd;
    at::scaled_dot_product_attention(query, key, value, mask, 0, is_causal, std::nullopt, query.size(1) != key.size(1));
  };
}

}  // namespace opdock::bench
