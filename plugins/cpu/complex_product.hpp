// The step of complex products, which are computed in double.
#pragma once

#include <complex>

namespace opdock::cpu::inline OPDOCK_ISA {

using WideComplex = std::complex<double>;

/// As `mul` has it. `operator*` would look for infinities in each NaN.
inline WideComplex times(WideComplex a, WideComplex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
