// The sliding pools of one rank, as calls of the general ones.
#pragma once

#include <opdock/args/pooling.hpp>
#include <opdock/families/window.hpp>
#include <opdock/ops/pooling_nd.hpp>
#include <vector>

#include "pooling/ranks.hpp"

namespace opdock::rules {

template <class Args>
Tensor max_pooled(const Args& args, const Tensor& out = {}) {
  const Dims kernel = per_dimension(args, "kernel_size", args.kernel_size);
  const IntSpan padding = padding_numbers(args);
  const bool same = pads_to_same(args);
  if (!out.defined()) return max_pool(args.input, kernel, args.stride, padding, args.dilation, args.ceil_mode, same);
  return max_pool_out(out, args.input, kernel, args.stride, padding, args.dilation, args.ceil_mode, same);
}

template <class Args>
std::vector<Tensor> max_pooled_and_indices(const Args& args) {
  if (!args.return_indices) return {max_pooled(args)};
  return as_list(max_pool_with_indices(args.input, per_dimension(args, "kernel_size", args.kernel_size), args.stride,
                                       padding_numbers(args), args.dilation, args.ceil_mode, pads_to_same(args)));
}

template <class Args>
Tensor avg_pooled(const Args& args, const Tensor& out) {
  const Dims kernel = per_dimension(args, "kernel_size", args.kernel_size);
  const IntSpan padding = padding_numbers(args);
  const bool same = pads_to_same(args);
  if (out.defined()) {
    return avg_pool_out(out, args.input, kernel, args.stride, padding, args.ceil_mode, args.count_include_pad,
                        args.divisor_override, same);
  }
  return avg_pool(args.input, kernel, args.stride, padding, args.ceil_mode, args.count_include_pad,
                  args.divisor_override, same);
}

}  // namespace opdock::rules
