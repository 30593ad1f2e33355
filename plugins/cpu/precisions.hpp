// The two types in which floats are computed: float for the half types and float32, and double for float64.
#pragma once

#include <opdock/dtype.hpp>

namespace opdock::cpu {

template <class T>
inline constexpr DTypeSet kComputedIn = sizeof(T) == 8 ? DTypeSet(DType::float64) : dtypes::half | DType::float32;

/// Calls `add.template operator()<T>(dtypes)` with each of them, and the dtypes that it computes.
template <class Add>
void for_each_precision(Add add) {
  add.template operator()<float>(kComputedIn<float>);
  add.template operator()<double>(kComputedIn<double>);
}

/// Calls `visit.template operator()<T>()` with the one that computes the floating `dtype`.
template <class Visit>
decltype(auto) with_precision_of(DType dtype, Visit visit) {
  return dtype == DType::float64 ? visit.template operator()<double>() : visit.template operator()<float>();
}

}  // namespace opdock::cpu
