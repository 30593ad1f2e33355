// The linear layers and attention of real models. No side may keep a weight in another form than it is given in.
#include "transformers.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <opdock/ops/attention.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/diagonals.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/ops/views.hpp>
#include <utility>
#include <vector>

#include "layers_onednn.hpp"

namespace opdock::bench {
namespace {

struct LinearLayer {
  const char* name;
  std::int64_t inputs, outputs;
  std::vector<std::int64_t> tokens;
  bool also_transposed = false;  ///< as GPT-2's files hold it: [inputs, outputs]
};

std::vector<LinearLayer> linear_layers() {
  return {{"gpt2_qkv", 768, 2304, {1, 8, 128, 1024}, true},
          {"gpt2_out", 768, 768, {1, 8, 128, 1024}, true},
          {"gpt2_up", 768, 3072, {1, 8, 128, 1024}, true},
          {"gpt2_down", 3072, 768, {1, 8, 128, 1024}, true},
          {"gpt2_head", 768, 50257, {1, 8, 128}},
          {"bert_large_up", 1024, 4096, {384}},
          {"bert_large_down", 4096, 1024, {384}},
          {"vit_qkv", 768, 2304, {197}},
          {"vit_down", 3072, 768, {197}},
          {"llama_1b_up", 2048, 8192, {1, 32, 256}},
          {"llama_1b_down", 8192, 2048, {1, 32, 256}}};
}

Work linear_by_opdock(const LinearCall& call) {
  return [call] { linear(call.input, call.weight, call.bias); };
}

Work linear_by_onednn(const LinearCall& call) {
  const Tensor right = transpose(call.weight, 0, 1);
  const Tensor bias = unsqueeze(call.bias, 0);
  const Tensor result = Tensor::allocate({call.input.size(0), right.size(1)}, right.dtype());
  return onednn_work(
      dnnl::matmul::primitive_desc(onednn_engine(), onednn_layout(call.input), onednn_layout(right),
                                   onednn_layout(bias), onednn_layout(result), {}, true),
      {{DNNL_ARG_SRC, call.input}, {DNNL_ARG_WEIGHTS, right}, {DNNL_ARG_BIAS, bias}, {DNNL_ARG_DST, result}});
}

struct AttentionLayer {
  const char* name;
  std::int64_t batch, heads, key_heads, queries, keys, depth;
  bool is_causal = false;
  bool is_padded = false;
};

constexpr std::array<AttentionLayer, 11> kAttentionLayers{{
    {"gpt2_step_128", 1, 12, 12, 1, 128, 64},
    {"gpt2_step_1024", 1, 12, 12, 1, 1024, 64},
    {"gpt2_8", 1, 12, 12, 8, 8, 64, true},
    {"gpt2_8_of_512", 1, 12, 12, 8, 512, 64},
    {"gpt2_128", 1, 12, 12, 128, 128, 64, true},
    {"gpt2_1024", 1, 12, 12, 1024, 1024, 64, true},
    {"bert_8x128", 8, 12, 12, 128, 128, 64, false, true},
    {"bert_512", 1, 12, 12, 512, 512, 64, false, true},
    {"vit_197", 1, 12, 12, 197, 197, 64},
    {"llama_step_2048", 1, 32, 8, 1, 2048, 128},
    {"llama_512", 1, 32, 8, 512, 512, 128, true},
}};

/// A prompt's heads lie side by side, as a linear layer leaves them. Earlier keys and values are in a cache.
AttentionCall call_of(const AttentionLayer& layer, DType dtype) {
  const auto heads = [&](std::int64_t count, std::int64_t length) {
    if (layer.queries < layer.keys) return random_operand({layer.batch, count, length, layer.depth}, dtype);
    return transpose(random_operand({layer.batch, length, count, layer.depth}, dtype), 1, 2);
  };
  return {heads(layer.heads, layer.queries), heads(layer.key_heads, layer.keys), heads(layer.key_heads, layer.keys),
          layer.is_padded ? random_operand({layer.batch, 1, 1, layer.keys}, dtype) : Tensor(), layer.is_causal};
}

Work attention_by_opdock(const AttentionCall& call) {
  return [call] {
    scaled_dot_product_attention(call.query, call.key, call.value, call.mask, 0, call.is_causal, {}, true);
  };
}

/// A product that also scales, a mask, a softmax and a product, over [batch, key heads, group, rows, columns].
Work attention_by_onednn(const AttentionCall& call) {
  const DType dtype = call.query.dtype();
  const std::int64_t queries = call.query.size(2);
  const std::int64_t keys = call.key.size(2);
  const Tensor query = reshape(call.query, {call.query.size(0), call.key.size(1), -1, queries, call.query.size(3)});
  const Tensor key = unsqueeze(transpose(call.key, 2, 3), 2);
  const Tensor value = unsqueeze(call.value, 2);
  const Tensor scores = Tensor::allocate({query.size(0), query.size(1), query.size(2), queries, keys}, dtype);
  const Tensor result = Tensor::allocate(query.shape(), dtype);

  dnnl::post_ops steps;
  steps.append_eltwise(dnnl::algorithm::eltwise_linear, 1 / std::sqrt(static_cast<float>(query.size(4))), 0);
  dnnl::primitive_attr scaled;
  scaled.set_post_ops(steps);
  const auto product = [](const Tensor& left, const Tensor& right, const Tensor& to,
                          const dnnl::primitive_attr& extras) {
    return dnnl::matmul::primitive_desc(onednn_engine(), onednn_layout(left), onednn_layout(right), onednn_layout(to),
                                        extras, true);
  };
  const Work score = onednn_work(product(query, key, scores, scaled),
                                 {{DNNL_ARG_SRC, query}, {DNNL_ARG_WEIGHTS, key}, {DNNL_ARG_DST, scores}});
  // As a step of the product, a mask would leave oneDNN with its reference code.
  Work hide = [] {};
  if (call.is_causal || call.mask.defined()) {
    const Tensor mask = call.is_causal
                            ? triu(full({1, 1, 1, queries, keys}, -std::numeric_limits<double>::infinity(), dtype), 1)
                            : unsqueeze(call.mask, 1);
    hide = onednn_work(dnnl::binary::primitive_desc(onednn_engine(), dnnl::algorithm::binary_add, onednn_layout(scores),
                                                    onednn_layout(mask), onednn_layout(scores), {}, true),
                       {{DNNL_ARG_SRC_0, scores}, {DNNL_ARG_SRC_1, mask}, {DNNL_ARG_DST, scores}});
  }
  const Work weigh =
      onednn_work(dnnl::softmax_forward::primitive_desc(onednn_engine(), dnnl::prop_kind::forward_inference,
                                                        dnnl::algorithm::softmax_accurate, onednn_layout(scores),
                                                        onednn_layout(scores), 4, {}, true),
                  {{DNNL_ARG_SRC, scores}, {DNNL_ARG_DST, scores}});
  const Work blend = onednn_work(product(scores, value, result, {}),
                                 {{DNNL_ARG_SRC, scores}, {DNNL_ARG_WEIGHTS, value}, {DNNL_ARG_DST, result}});
  if (!score || !hide || !weigh || !blend) return {};
  return [=] {
    score();
    hide();
    weigh();
    blend();
  };
}

template <class Make, class Side>
void enter_sides(const std::string& contest, const Make& make_call, Side* by_opdock, Side* by_libtorch,
                 Side* by_onednn) {
  for (const auto& [side, work] : {std::pair{"opdock", by_opdock}, {"libtorch", by_libtorch}, {"oneDNN", by_onednn}}) {
    enter_layer(contest, side, [=, work = work] { return work(make_call()); });
  }
}

void enter_linear(const LinearLayer& layer, DType dtype, const char* dtype_name, std::int64_t tokens, bool transposed) {
  const auto make_call = [=] {
    const Tensor weight = transposed ? transpose(random_operand({layer.inputs, layer.outputs}, dtype), 0, 1)
                                     : random_operand({layer.outputs, layer.inputs}, dtype);
    return LinearCall{random_operand({tokens, layer.inputs}, dtype), weight, random_operand({layer.outputs}, dtype)};
  };
  enter_sides(fmt::format("linear_{}:{}:{}:{}", layer.name, dtype_name, tokens, transposed ? "io" : "oi"), make_call,
              linear_by_opdock, linear_by_libtorch, linear_by_onednn);
}

}  // namespace

void enter_transformers() {
  for (const auto& [dtype, dtype_name] : {std::pair{DType::float32, "f32"}, {DType::bfloat16, "bf16"}}) {
    for (const LinearLayer& layer : linear_layers()) {
      for (const std::int64_t tokens : layer.tokens) {
        enter_linear(layer, dtype, dtype_name, tokens, false);
        if (layer.also_transposed) enter_linear(layer, dtype, dtype_name, tokens, true);
      }
    }
    for (const AttentionLayer& layer : kAttentionLayers) {
      enter_sides(
          fmt::format("attention_{}:{}", layer.name, dtype_name), [=, dtype = dtype] { return call_of(layer, dtype); },
          attention_by_opdock, attention_by_libtorch, attention_by_onednn);
    }
  }
}

}  // namespace opdock::bench
