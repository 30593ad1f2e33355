// What activations and losses share, for any lanes and for tensors.
#pragma once

#include <opdock/formula/traits.hpp>

// SIMD lanes have quicker overloads of the first two.
#ifdef OPDOCK_ISA
#include <opdock/formula/vec_activations.hpp>
#endif

namespace opdock::formula {

template <class V>
OPDOCK_LANEWISE V log1p_of_fraction(const V& x) {
  return log1p(x);
}

template <class V>
OPDOCK_LANEWISE V expm1_of_negative(const V& x) {
  return expm1(x);
}

/// By how much softplus exceeds relu.
template <class V>
OPDOCK_LANEWISE V softplus_excess(const V& x) {
  return log1p_of_fraction(exp(-abs(x)));
}

}  // namespace opdock::formula
