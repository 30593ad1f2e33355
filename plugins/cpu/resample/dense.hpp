// Giving a kernel that maps axes an input and a result that are contiguous in one order of their dimensions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/families/mapped_axes.hpp>
#include <opdock/ops/copies.hpp>

namespace opdock::cpu {

inline Tensor allocate_in_order(const Tensor& model, IntSpan order) {
  Dims strides(order.rank(), 1);
  for (int at = order.rank() - 1; at > 0; --at) {
    strides[order[at - 1]] = strides[order[at]] * std::max<std::int64_t>(model.shape()[order[at]], 1);
  }
  return Tensor::allocate({model.numel()}, model.dtype()).as_strided(model.shape(), strides);
}

/// Whether the last axis is mapped and has at least `shortest` elements, a few apart, and no stride is negative.
inline bool has_stepped_rows(const MappedAxes& axes, std::int64_t shortest) {
  const MappedAxis& last = axes[axes.rank() - 1];
  bool suits = last.is_mapped() && last.size >= shortest && last.input_stride <= 4;
  for (int index = 0; index < axes.rank(); ++index) suits &= axes[index].input_stride >= 0;
  return suits;
}

/// Calls `compute(axes, source, target)`, with a copy in place of a tensor that has gaps or another order. An input
/// with stepped rows of at least `shortest_stepped` is passed as it is.
template <class Compute>
void map_densely(const Tensor& input, const Tensor& result, DimSet mapped, std::int64_t shortest_stepped,
                 Compute compute) {
  if (mapped == 0) {
    copy_(result, input);
    return;
  }
  const Dims order = memory_order(input, result);
  MappedAxes axes(input, result, mapped, order);
  const bool reads_directly = (axes.is_input_dense() || has_stepped_rows(axes, shortest_stepped)) && input.numel() > 0;
  const bool writes_directly = axes.is_result_dense();
  if (reads_directly && writes_directly) return compute(axes, input, result);
  const Tensor source = reads_directly ? input : copy_(allocate_in_order(input, order), input);
  const Tensor target = writes_directly ? result : allocate_in_order(result, order);
  axes = MappedAxes(source, target, mapped, order);
  compute(axes, source, target);
  if (!writes_directly) copy_(result, target);
}

}  // namespace opdock::cpu
