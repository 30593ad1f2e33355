// `embedding` and `one_hot`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/lookups.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/lookups.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/statistics.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>

#include "indexing/shared.hpp"

namespace opdock::rules {

inline Dims with_last_size(const Tensor& indices, std::int64_t size) {
  Dims shape(indices.shape());
  shape.push_back(size);
  return shape;
}

inline void rows_looked_up(const args::embedding& args, Plan& plan) {
  const Tensor& weight = args.weight;
  if (weight.ndim() != 2) fail<ValueError>("'weight' must be a matrix, got the shape ", weight.shape());
  const std::int64_t rows = weight.shape()[0];
  check_index(args.input, "input", rows);
  if (args.padding_idx && *args.padding_idx != 0) {
    IndexRange{.name = "padding_idx", .size = rows, .wraps = true}.check(*args.padding_idx);
  }
  plan.dispatch_on(weight.dtype());
  plan.result(with_last_size(args.input, weight.shape()[1]), weight.dtype());
}

inline Tensor embedding_by_selection(const args::embedding& args) {
  const Tensor rows = index_select(args.weight, 0, reshape(args.input, args.input.numel()));
  return reshape(rows, with_last_size(args.input, rows.size(1)));
}

inline Tensor rows_of_limited_norm(const args::embedding_max_norm& args) {
  const DType dtype = args.weight.dtype();
  if (category(dtype) != Category::floating) fail<TypeError>("'max_norm' needs a floating 'weight', got ", dtype);
  const Tensor rows = embedding(args.input, args.weight, args.padding_idx, std::nullopt);
  const Tensor norms = norm(rows, args.norm_type, -1, true, widened(dtype));
  return mul_(rows, where(gt(norms, args.max_norm), div(args.max_norm, add(norms, 1e-7)), 1));
}

inline std::int64_t count_classes(const Tensor& input) {
  check_index(input, "input", 1);
  if (input.numel() == 0) fail<ValueError>("'input' is empty, so 'num_classes' must be given");
  if (input.device().is_meta()) fail<ValueError>("a tensor on meta has no indices to read; give 'num_classes'");
  const auto largest = item(amax(input)).to<std::int64_t>();
  if (largest == INT64_MAX) fail<ValueError>("'input' holds ", largest, ", which is too large");
  return std::max<std::int64_t>(largest, 0) + 1;
}

inline Tensor one_hot_of_counted_classes(const args::one_hot& args, const Tensor& out) {
  const std::int64_t classes = args.num_classes == -1 ? count_classes(args.input) : args.num_classes;
  return out.defined() ? one_hot_static_out(out, args.input, classes) : one_hot_static(args.input, classes);
}

inline void one_element_per_class(const args::one_hot_static& args, Plan& plan) {
  if (args.num_classes < 1) fail<ValueError>("'num_classes' must be positive, got ", args.num_classes);
  plan.convert(args.input, DType::int64);
  plan.result(with_last_size(args.input, args.num_classes), DType::int64);
}

inline Tensor one_hot_by_scatter(const args::one_hot_static& args) {
  const Tensor result = zeros(with_last_size(args.input, args.num_classes), DType::int64, args.input.device());
  return scatter_(result, -1, unsqueeze(args.input, -1), 1);
}

}  // namespace opdock::rules
