// Compares a result with its reference under the op's error bound.
#pragma once

#include <optional>
#include <string>

#include "cases/case.hpp"

namespace opdock::cases {

/// Its tensors are on the CPU, and broadcast to the result's shape. All but `values` may be undefined.
struct Reference {
  Tensor values;     ///< in float64 or complex128 for a rounded result; else exactly the result
  DType dtype;       ///< of the result, before any conversion for `out=`
  Tensor terms{};    ///< where the bound has `terms`: the op's result for the magnitudes of its inputs
  Tensor peer{};     ///< a trusted result in the op's own precision, which settles ties and overflow on the way
  Tensor excused{};  ///< true where the result is unspecified
  double slack = 1;  ///< multiplies the bound: 2 where `values` may be as far from the truth as the result
  bool is_structure = false;  ///< it is an index part of a sparse result, which no rounding can change
};

/// Tells of the first wrong element of `actual`, with the operands that gave it.
std::optional<std::string> judge(const Case& judged, const Tensor& actual, const Reference& reference);

}  // namespace opdock::cases
