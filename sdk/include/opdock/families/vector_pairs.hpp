// Pairs of vectors along a dimension of two tensors that broadcast together, for the kernels of any device.
#pragma once

#include <cstdint>
#include <opdock/ops/linalg.hpp>
#include <opdock/tensor.hpp>

namespace opdock {

inline Dims paired_shape(const Tensor& left, const Tensor& right) {
  Dims shape(left.shape());
  broadcast_into(shape, right.shape());
  return shape;
}

inline Tensor as_column(const Tensor& vector) { return vector.as_strided({vector.numel(), 1}, {vector.stride(0), 1}); }

/// The shape and strides of the pairs, and apart from those the dimension along which each runs.
struct VectorPairs {
  VectorPairs(const Tensor& left, const Tensor& right, std::int64_t dim)
      : shape(paired_shape(left, right)),
        left_strides(broadcast_strides(left, shape)),
        right_strides(broadcast_strides(right, shape)) {
    if (shape.empty()) return;
    length = shape[dim];
    left_step = left_strides[dim];
    right_step = right_strides[dim];
    for (Dims* dims : {&shape, &left_strides, &right_strides}) dims->erase(dim);
  }

  Dims shape;
  Dims left_strides;
  Dims right_strides;
  std::int64_t length = 1;
  std::int64_t left_step = 1;
  std::int64_t right_step = 1;
};

/// The sum of the products in each pair, as a batch of rows times columns. It goes to `out` if that is defined.
inline Tensor dots_by_matmul(const Tensor& left, const Tensor& right, std::int64_t dim, const Tensor& out) {
  const VectorPairs pairs(left, right, dim);
  Tensor result = out.defined() ? out : Tensor::allocate(pairs.shape, left.dtype(), left.device());
  const auto matrices = [&](const Tensor& tensor, IntSpan strides, IntSpan sizes, IntSpan steps) {
    Dims all_sizes;
    Dims all_strides;
    for (int each = 0; each < strides.rank(); ++each) {
      if (pairs.shape[each] == 1) continue;
      all_sizes.push_back(pairs.shape[each]);
      all_strides.push_back(strides[each]);
    }
    all_sizes.append(sizes);
    all_strides.append(steps);
    return tensor.as_strided(all_sizes, all_strides);
  };
  matmul_out(matrices(result, result.strides(), {1, 1}, {1, 1}),
             matrices(left, pairs.left_strides, {1, pairs.length}, {1, pairs.left_step}),
             matrices(right, pairs.right_strides, {pairs.length, 1}, {pairs.right_step, 1}));
  return result;
}

}  // namespace opdock
