// The shape rule and the decomposition of attention.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/args/attention.hpp>
#include <opdock/families/attention.hpp>
#include <opdock/limits.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/attention.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/linalg.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/sampling.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>

#include "broadcasting.hpp"
#include "products.hpp"

namespace opdock::rules {

inline void require_grouped_heads(const Tensor& query, const Tensor& key, const Tensor& value) {
  if (query.ndim() < 3 || key.ndim() < 3 || value.ndim() < 3) {
    fail<ValueError>("'enable_gqa' needs heads in dimension -3 of 'query', 'key' and 'value'");
  }
  const std::int64_t heads = key.size(-3);
  if (heads != value.size(-3) || (heads == 0 ? query.size(-3) : query.size(-3) % heads) != 0) {
    fail<ValueError>("'key' and 'value' need one number of heads that divides the ", query.size(-3),
                     " of 'query', got ", heads, " and ", value.size(-3));
  }
}

/// Checks the tensors, and gives the shape of the result.
template <class Args>
Dims attended_shape(const Args& args) {
  const Tensor& query = args.query;
  const Tensor& key = args.key;
  const Tensor& value = args.value;
  require_same_dtype("query", query, "key", key);
  require_same_dtype("query", query, "value", value);
  if (query.ndim() < 2 || key.ndim() < 2 || value.ndim() < 2 || query.size(-1) != key.size(-1) ||
      key.size(-2) != value.size(-2)) {
    fail<ValueError>("'query', 'key' and 'value' need the shapes [..., L, E], [..., S, E] and [..., S, V], got ",
                     query.shape(), ", ", key.shape(), " and ", value.shape());
  }
  if (args.enable_gqa) require_grouped_heads(query, key, value);

  Dims shape(query.shape().first(query.ndim() - 2));
  const auto include_batch = [&](const Tensor& tensor) {
    Dims batch(tensor.shape().first(tensor.ndim() - 2));
    if (args.enable_gqa) batch.back() = query.size(-3);
    broadcast_into(shape, batch);
  };
  include_batch(key);
  if (args.attn_mask) {
    const DType dtype = args.attn_mask->dtype();
    if (dtype != DType::boolean && dtype != DType::float32 && dtype != query.dtype()) {
      fail<TypeError>("'attn_mask' must be bool, float32 or of the dtype of 'query', got ", dtype);
    }
    Dims scores = shape;
    scores.append({query.size(-2), key.size(-2)});
    require_broadcast_to("attn_mask", *args.attn_mask, scores);
  }
  include_batch(value);
  shape.append({query.size(-2), value.size(-1)});
  return shape;
}

inline void attention_shape(const args::attention& args, Plan& plan) {
  plan.result(attended_shape(args), args.query.dtype());
}

/// `left @ right`. Where heads are `grouped`, those of `left` that share one of `right` become one taller matrix.
inline Tensor product_of_heads(const Tensor& left, const Tensor& right, bool grouped) {
  if (!grouped || left.size(-3) == right.size(-3)) return matmul(left, right);
  Dims stacked(left.shape().first(left.ndim() - 3));
  stacked.append({right.size(-3), left.size(-3) / right.size(-3) * left.size(-2), left.size(-1)});
  const Tensor product = matmul(reshape(left, stacked), right);
  Dims shape(product.shape().first(product.ndim() - 3));
  shape.append({left.size(-3), left.size(-2), product.size(-1)});
  return reshape(product, shape);
}

/// The softmax of the masked scores, in the dtype in which the op computes.
template <class Args>
Tensor attention_weights(const Args& args) {
  constexpr double kHidden = -std::numeric_limits<double>::infinity();
  const DType dtype = widened(args.query.dtype());
  Tensor scores =
      product_of_heads(to(args.query, dtype) * scale_of(args), transpose(to(args.key, dtype), -2, -1), args.enable_gqa);
  if (scores.numel() == 0) return scores;
  if (args.attn_mask) {
    const Tensor& mask = *args.attn_mask;
    scores += mask.dtype() == DType::boolean ? where(mask, 0.0, kHidden) : mask;
  }
  if (args.is_causal) {
    const auto positions = [&](std::int64_t dim) { return arange(scores.size(dim), DType::int64, scores.device()); };
    where_out(scores, positions(-1) <= reshape(positions(-2), {-1, 1}), scores, kHidden);
  }
  // A row that is all hidden gets a finite peak and a sum of 1, and so zeros. Any other row's sum is at least 1.
  scores -= maximum(amax(scores, -1, true), limits_of(dtype).lowest);
  exp_(scores);
  scores /= maximum(sum(scores, -1, true), 1);
  return scores;
}

inline Tensor attention_by_parts(const args::attention& args) {
  return product_of_heads(attention_weights(args), args.value, args.enable_gqa);
}

inline Tensor attention_with_weights_dropped(const args::scaled_dot_product_attention& args) {
  attended_shape(args);
  const DType dtype = args.query.dtype();
  if (category(dtype) != Category::floating) fail<TypeError>("it takes floating dtypes; got ", dtype);
  const Tensor weights = dropout(attention_weights(args), args.dropout_p, true, args.generator);
  return to(product_of_heads(weights, to(args.value, weights.dtype()), args.enable_gqa), dtype);
}

inline Tensor attention_with_dropout(const args::scaled_dot_product_attention& args, const Tensor& out) {
  if (!(args.dropout_p >= 0 && args.dropout_p <= 1)) {
    fail<ValueError>("'dropout_p' must be in [0, 1], got ", args.dropout_p);
  }
  if (args.dropout_p != 0) return attention_with_weights_dropped(args);
  return out.defined()
             ? attention_out(out, args.query, args.key, args.value, args.attn_mask, args.is_causal, args.scale,
                             args.enable_gqa)
             : attention(args.query, args.key, args.value, args.attn_mask, args.is_causal, args.scale, args.enable_gqa);
}

}  // namespace opdock::rules
