#include "tensor/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace opdock::core {
namespace {

/// Looks only at dimensions of more than one element: the stride of any other is never used.
template <class Test>
bool any_used_dim(const Tensor& tensor, Test test) {
  for (int dim = 0; dim < tensor.ndim(); ++dim) {
    if (tensor.shape()[dim] > 1 && test(dim)) return true;
  }
  return false;
}

}  // namespace

[[gnu::noinline]] void check_aligned(const void* data, DType dtype) {
  if (!is_aligned(data, dtype)) {
    fail<ValueError>(dtype, " data must be aligned to ", size_of(real_part(dtype)), " bytes");
  }
}

Dims innermost_first(const OpdockTensor& tensor) {
  Dims order;
  for (int dim = tensor.ndim - 1; dim >= 0; --dim) order.push_back(dim);
  const auto step = [&](int place) {
    return tensor.shape[order[place]] > 1 ? std::abs(tensor.strides[order[place]]) : 0;
  };
  for (int next = 1; next < tensor.ndim; ++next) {
    for (int moving = next, other = next - 1; other >= 0 && step(moving) != 0; --other) {
      if (step(other) == 0) continue;
      if (step(other) <= step(moving)) break;
      std::swap(order[other], order[moving]);
      moving = other;
    }
  }
  return order;
}

Dims dense_strides_like(IntSpan shape, const OpdockTensor& model) {
  Dims strides(shape.rank(), 0);
  std::int64_t step = 1;
  for (const std::int64_t dim : innermost_first(model)) {
    strides[dim] = step;
    step *= std::max<std::int64_t>(shape[dim], 1);
  }
  return strides;
}

bool has_no_gaps(const Tensor& tensor) {
  if (tensor.is_contiguous()) return true;
  std::int64_t covered = 1;
  for (std::int64_t before = 0; before < covered && covered < tensor.numel();) {
    before = covered;
    for (int dim = 0; dim < tensor.ndim(); ++dim) {
      if (tensor.strides()[dim] == covered) covered *= tensor.shape()[dim];
    }
  }
  return covered == tensor.numel();
}

bool surely_overlap(const Tensor& a, const Tensor& b) {
  return !a.device().is_meta() && may_overlap(a, b) &&
         (a.raw_data() == b.raw_data() || (has_no_gaps(a) && has_no_gaps(b)));
}

bool has_same_steps(const Tensor& a, const Tensor& b) {
  return !any_used_dim(a, [&](int dim) { return a.strides()[dim] != b.strides()[dim]; });
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.raw_data() == b.raw_data() && a.dtype() == b.dtype() && a.shape() == b.shape() && has_same_steps(a, b);
}

bool repeats_elements(const Tensor& tensor) {
  return !tensor.is_contiguous() && any_used_dim(tensor, [&](int dim) { return tensor.strides()[dim] == 0; });
}

bool may_repeat_elements(const Tensor& tensor) {
  if (tensor.is_contiguous()) return false;
  std::int64_t reach = 0;
  for (const std::int64_t dim : innermost_first(*tensor.handle())) {
    const std::int64_t step = std::abs(tensor.strides()[dim]);
    if (tensor.shape()[dim] > 1 && step <= reach) return true;
    reach += (tensor.shape()[dim] - 1) * step;
  }
  return false;
}

bool has_negative_stride(const Tensor& tensor) {
  return any_used_dim(tensor, [&](int dim) { return tensor.strides()[dim] < 0; });
}

}  // namespace opdock::core
