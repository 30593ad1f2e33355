// The functions that a complex Lane takes from the standard library on the CPU. Single precision goes through double,
// since the errors of two or three of a GPU's float functions would add up to more than 4 ulp.
#pragma once

#include <cmath>
#include <opdock/formula/lane.hpp>
#include <opdock/gpu/complex_math.hpp>

namespace opdock::gpu {

OPDOCK_ANYWHERE Complex<double> principal_power(Complex<double> x, Complex<double> y) {
  return complex_math::exp(y * complex_math::log(x));
}

}  // namespace opdock::gpu

namespace opdock::formula {

template <class T>
OPDOCK_LANEWISE Lane<T> abs(Lane<gpu::Complex<T>> z) {
  return std::hypot(z.raw.real(), z.raw.imag());
}

#define OPDOCK_IN_DOUBLE(name)                                                        \
  OPDOCK_LANEWISE Lane<gpu::Complex<double>> name(Lane<gpu::Complex<double>> z) {     \
    return gpu::complex_math::name(z.raw);                                            \
  }                                                                                   \
  OPDOCK_LANEWISE Lane<gpu::Complex<float>> name(Lane<gpu::Complex<float>> z) {       \
    return gpu::Complex<float>(gpu::complex_math::name(gpu::Complex<double>(z.raw))); \
  }
OPDOCK_IN_DOUBLE(sqrt)
OPDOCK_IN_DOUBLE(exp)
OPDOCK_IN_DOUBLE(log)
OPDOCK_IN_DOUBLE(log10)
OPDOCK_IN_DOUBLE(sin)
OPDOCK_IN_DOUBLE(cos)
OPDOCK_IN_DOUBLE(tan)
OPDOCK_IN_DOUBLE(asin)
OPDOCK_IN_DOUBLE(acos)
OPDOCK_IN_DOUBLE(atan)
OPDOCK_IN_DOUBLE(sinh)
OPDOCK_IN_DOUBLE(cosh)
OPDOCK_IN_DOUBLE(tanh)
OPDOCK_IN_DOUBLE(asinh)
OPDOCK_IN_DOUBLE(acosh)
OPDOCK_IN_DOUBLE(atanh)
#undef OPDOCK_IN_DOUBLE

}  // namespace opdock::formula
