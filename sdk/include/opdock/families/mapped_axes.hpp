// An op that maps some dimensions of its input to other lengths and keeps the rest, as one walk for a kernel.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <opdock/tensor.hpp>
#include <utility>

namespace opdock {

/// The dimensions, outermost first, as they lie in `result`. Where that leaves it open, as they do in `input`.
inline Dims memory_order(const Tensor& input, const Tensor& result) {
  const auto key = [&](std::int64_t dim) {
    return std::pair(std::abs(result.strides()[dim]), std::abs(input.strides()[dim]));
  };
  Dims order;
  for (int dim = 0; dim < result.ndim(); ++dim) {
    order.push_back(dim);
    for (int at = dim; at > 0 && key(order[at - 1]) < key(order[at]); --at) std::swap(order[at - 1], order[at]);
  }
  return order;
}

struct MappedAxis {
  static constexpr int kKept = -1;

  constexpr bool is_mapped() const { return dim != kKept; }

  int dim;
  std::int64_t size;   ///< in the input
  std::int64_t count;  ///< in the result
  std::int64_t input_stride;
  std::int64_t result_stride;
};

/// The dimensions in some order, with kept ones merged where both tensors allow, and left out if of one element.
class MappedAxes {
 public:
  MappedAxes(const Tensor& input, const Tensor& result, DimSet mapped, IntSpan order) {
    for (const std::int64_t dim : order) {
      append({contains(mapped, dim) ? static_cast<int>(dim) : MappedAxis::kKept, input.shape()[dim],
              result.shape()[dim], input.strides()[dim], result.strides()[dim]});
    }
  }

  int rank() const { return rank_; }
  const MappedAxis& operator[](int index) const { return axes_[index]; }

  /// Takes off the last axis if it is kept and adjacent on both sides, and gives its length; otherwise 1.
  std::int64_t take_cell() {
    if (rank_ == 0) return 1;
    const MappedAxis& last = axes_[rank_ - 1];
    return !last.is_mapped() && last.input_stride == 1 && last.result_stride == 1 ? axes_[--rank_].count : 1;
  }

  /// Whether that side is contiguous in this order.
  bool is_input_dense() const { return is_dense(&MappedAxis::size, &MappedAxis::input_stride); }
  bool is_result_dense() const { return is_dense(&MappedAxis::count, &MappedAxis::result_stride); }

 private:
  void append(MappedAxis next) {
    if (!next.is_mapped() && next.count == 1) return;
    if (!next.is_mapped() && rank_ > 0) {
      const MappedAxis& outer = axes_[rank_ - 1];
      if (!outer.is_mapped() && outer.input_stride == next.input_stride * next.count &&
          outer.result_stride == next.result_stride * next.count) {
        next.size = next.count *= axes_[--rank_].count;
      }
    }
    axes_[rank_++] = next;
  }

  bool is_dense(std::int64_t MappedAxis::* length, std::int64_t MappedAxis::* stride) const {
    std::int64_t step = 1;
    for (int index = rank_ - 1; index >= 0; --index) {
      if (axes_[index].*length > 1 && axes_[index].*stride != step) return false;
      step *= axes_[index].*length;
    }
    return true;
  }

  std::array<MappedAxis, OPDOCK_MAX_RANK> axes_;
  int rank_ = 0;
};

}  // namespace opdock
