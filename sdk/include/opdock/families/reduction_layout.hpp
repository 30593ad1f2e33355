// The dimensions of a reduction, sorted by stride and joined where they can be, for kernels on any device.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <opdock/dims.hpp>

namespace opdock::reduction {

struct Axis {
  std::int64_t size;
  std::int64_t stride;
  std::int64_t result_stride;  ///< 0 if it is reduced

  /// How far apart its elements are. One that repeats an element counts as the farthest.
  std::uint64_t spacing() const { return static_cast<std::uint64_t>(std::abs(stride)) - 1; }
};

inline constexpr Axis kUnitAxis{.size = 1, .stride = 0, .result_stride = 0};

/// Closest first.
class Axes {
 public:
  int count() const { return count_; }
  const Axis& operator[](int index) const { return axes_[index]; }

  void add(const Axis& axis) {
    int index = count_++;
    for (; index > 0 && axes_[index - 1].spacing() > axis.spacing(); --index) axes_[index] = axes_[index - 1];
    axes_[index] = axis;
  }

  /// Joins each axis to the one before if it continues that, and then pads the list to two.
  void simplify() {
    int last = 0;
    for (int index = 1; index < count_; ++index) {
      Axis& inner = axes_[last];
      const Axis& outer = axes_[index];
      if (outer.stride == inner.stride * inner.size && outer.result_stride == inner.result_stride * inner.size) {
        inner.size *= outer.size;
      } else {
        axes_[++last] = outer;
      }
    }
    if (count_ > 0) count_ = last + 1;
    while (count_ < 2) axes_[count_++] = kUnitAxis;
  }

 private:
  std::array<Axis, OPDOCK_MAX_RANK + 1> axes_;  // the parts of complex numbers may be one more
  int count_ = 0;
};

/// The result is contiguous, with one element for each index of the kept dimensions.
struct Layout {
  Axes kept;
  Axes reduced;
  std::int64_t input_offset = 0;  ///< of the element at which all axes start
  std::int64_t result_offset = 0;
  std::int64_t kept_count = 1;
  std::int64_t reduced_count = 1;

  /// Negative strides are turned round, but for a reduced one that is `ordered`.
  Layout(IntSpan shape, IntSpan strides, DimSet reduced_dims, bool ordered) {
    for (int dim = shape.rank() - 1; dim >= 0; --dim) {
      const bool is_reduced = contains(reduced_dims, dim);
      Axis axis{.size = shape[dim], .stride = strides[dim], .result_stride = is_reduced ? 0 : kept_count};
      if (axis.size == 1) continue;
      if (axis.stride < 0 && !(is_reduced && ordered)) {
        input_offset += (axis.size - 1) * axis.stride;
        result_offset += (axis.size - 1) * axis.result_stride;
        axis = {.size = axis.size, .stride = -axis.stride, .result_stride = -axis.result_stride};
      }
      (is_reduced ? reduced : kept).add(axis);
      (is_reduced ? reduced_count : kept_count) *= axis.size;
    }
    kept.simplify();
    reduced.simplify();
  }
};

}  // namespace opdock::reduction
