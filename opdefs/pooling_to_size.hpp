// The adaptive and fractional pools of one rank, as calls of the general ones.
#pragma once

#include <cstdint>
#include <opdock/args/pooling_to_size.hpp>
#include <opdock/ops/pooling_nd.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/sampling.hpp>
#include <opdock/ops/views.hpp>
#include <span>
#include <type_traits>
#include <vector>

#include "pooling/ranks.hpp"

namespace opdock::rules {

/// The pooled dimensions if the pool is a valid reduction of them, which is quicker and needs no kernel; or else none.
inline Dims wholly_pooled(const Tensor& input, IntSpan sizes) {
  Dims dims;
  if (input.numel() == 0 || category(input.dtype()) != Category::floating) return dims;
  for (int dim = 0; dim < sizes.rank(); ++dim) {
    if (sizes[dim] != 1) return {};
    dims.push_back(dim - sizes.rank());
  }
  return dims;
}

template <class Args>
Tensor adaptive_avg_pooled(const Args& args, const Tensor& out) {
  const Dims sizes = per_dimension(args, "output_size", args.output_size);
  if (const Dims dims = wholly_pooled(args.input, sizes); !dims.empty()) {
    return out.defined() ? mean_out(out, args.input, dims, true) : mean(args.input, dims, true);
  }
  return out.defined() ? adaptive_avg_pool_out(out, args.input, sizes) : adaptive_avg_pool(args.input, sizes);
}

template <class Args>
Tensor adaptive_max_pooled(const Args& args, const Tensor& out = {}) {
  const Dims sizes = per_dimension(args, "output_size", args.output_size);
  if (const Dims dims = wholly_pooled(args.input, sizes); !dims.empty()) {
    return out.defined() ? amax_out(out, args.input, dims, true) : amax(args.input, dims, true);
  }
  return out.defined() ? adaptive_max_pool_out(out, args.input, sizes) : adaptive_max_pool(args.input, sizes);
}

template <class Args>
std::vector<Tensor> adaptive_max_pooled_and_indices(const Args& args) {
  if (!args.return_indices) return {adaptive_max_pooled(args)};
  return as_list(adaptive_max_pool_with_indices(args.input, per_dimension(args, "output_size", args.output_size)));
}

inline Dims sizes_by_ratio(IntSpan sizes, std::span<const double> ratios) {
  if (ratios.size() != 1 && ratios.size() != sizes.size()) {
    fail<ValueError>("'output_ratio' needs one number or ", sizes.size(), ", got ", ratios.size());
  }
  Dims scaled;
  for (int dim = 0; dim < sizes.rank(); ++dim) {
    const double ratio = ratios[ratios.size() == 1 ? 0 : dim];
    if (!(ratio > 0) || ratio > 1) fail<ValueError>("'output_ratio' must be in (0, 1], got ", ratio);
    scaled.push_back(static_cast<std::int64_t>(static_cast<double>(sizes[dim]) * ratio));
  }
  return scaled;
}

template <class Args>
Dims fractional_sizes(const Args& args) {
  const IntSpan sizes = args.input.shape().last(kPoolRank<Args>);
  if constexpr (std::is_arithmetic_v<std::remove_cvref_t<decltype(args.output_ratio)>>) {
    return sizes_by_ratio(sizes, {&args.output_ratio, 1});
  } else {
    if (args.output_size) return per_dimension(args, "output_size", *args.output_size);
    if (!args.output_ratio) fail<ValueError>("it needs 'output_size' or 'output_ratio'");
    return sizes_by_ratio(sizes, {args.output_ratio->data(), args.output_ratio->size()});
  }
}

/// In the order of the dimensions. PyTorch's pool of two dimensions has them the other way round.
template <class Args>
Tensor fractional_samples(const Args& args) {
  constexpr int kRank = kPoolRank<Args>;
  const Tensor& input = args.input;
  const bool batched = input.ndim() == kRank + 2;
  const Dims shape{batched ? input.size(0) : 1, input.size(-1 - kRank), kRank};
  const DType dtype = input.dtype() == DType::float64 ? DType::float64 : DType::float32;
  Tensor samples = args.random_samples ? *args.random_samples : rand(shape, args.generator, dtype, input.device());
  if (samples.shape() != IntSpan(shape)) {
    fail<ValueError>("'random_samples' must have the shape ", IntSpan(shape), ", got ", samples.shape());
  }
  if (kRank == 2) samples = slice(samples, 2, std::nullopt, std::nullopt, -1);
  return batched ? samples : select(samples, 0, 0);
}

template <class Args>
std::vector<Tensor> fractional_max_pooled(const Args& args) {
  const Dims kernel = per_dimension(args, "kernel_size", args.kernel_size);
  const Dims sizes = fractional_sizes(args);
  const Tensor samples = fractional_samples(args);
  if (!args.return_indices) return {fractional_max_pool(args.input, kernel, sizes, samples)};
  return as_list(fractional_max_pool_with_indices(args.input, kernel, sizes, samples));
}

}  // namespace opdock::rules
