// Giving a kernel that maps axes an input and a result that are contiguous in one order of their dimensions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/mapped_axes.hpp>
#include <opdock/ops/copies.hpp>

namespace opdock::cpu {

inline Tensor allocate_in_order(const Tensor& model, IntSpan order) {
  Dims strides(order.rank(), 1);
  for (int at = order.rank() - 1; at > 0; --at) {
    strides[order[at - 1]] = strides[order[at]] * std::max<std::int64_t>(model.shape()[order[at]], 1);
  }
  return Tensor::allocate({model.numel()}, model.dtype()).as_strided(model.shape(), strides);
}

/// Calls `compute(axes, source, target)`, with a copy in place of a tensor that has gaps or another order.
template <class Compute>
void map_densely(const Tensor& input, const Tensor& result, DimSet mapped, Compute compute) {
  if (mapped == 0) {
    copy_(result, input);
    return;
  }
  const Dims order = memory_order(input, result);
  MappedAxes axes(input, result, mapped, order);
  const bool reads_directly = axes.is_input_dense() && input.numel() > 0;
  const bool writes_directly = axes.is_result_dense();
  if (reads_directly && writes_directly) return compute(axes, input, result);
  const Tensor source = reads_directly ? input : copy_(allocate_in_order(input, order), input);
  const Tensor target = writes_directly ? result : allocate_in_order(result, order);
  axes = MappedAxes(source, target, mapped, order);
  compute(axes, source, target);
  if (!writes_directly) copy_(result, target);
}

}  // namespace opdock::cpu
