// The range and precision of each dtype.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/value.hpp>
#include <type_traits>

namespace opdock {

/// The finite ends of a dtype; for a complex one, of each part.
struct Limits {
  Scalar lowest;
  Scalar highest;
  double epsilon;  ///< zero for integers
};

inline Limits limits_of(DType dtype) {
  if (dtype == DType::float16) return {.lowest = -65504.0, .highest = 65504.0, .epsilon = 0x1p-10};
  if (dtype == DType::bfloat16) return {.lowest = -0x1.fep127, .highest = 0x1.fep127, .epsilon = 0x1p-7};
  Limits limits{.lowest = 0, .highest = 0, .epsilon = 0};
  visit_dtype<dtypes::all.without(dtypes::half | dtypes::complex)>(real_part(dtype), [&]<class T>() {
    using Of = std::numeric_limits<T>;
    limits = {.lowest = Of::lowest(), .highest = Of::max(), .epsilon = static_cast<double>(Of::epsilon())};
  });
  return limits;
}

/// Whether `dtype` can take `number` with nothing worse than rounding, or dropping a fraction. Bool takes any number.
inline bool in_range(const Scalar& number, DType dtype) {
  if (dtype == DType::boolean) return true;
  if (number.kind == OPDOCK_VALUE_INT && number.as.integer >= 0 && number.as.integer <= INT8_MAX) return true;
  if (number.kind == OPDOCK_VALUE_FLOAT && category(dtype) >= Category::floating && std::abs(number.as.real) <= 65504) {
    return true;
  }
  const auto value = number.to<std::complex<double>>();
  if (value.imag() != 0 && category(dtype) != Category::complex) return false;
  const Limits limits = limits_of(dtype);
  const auto highest = limits.highest.to<double>();
  if (category(dtype) != Category::integer) {
    // Anything less than half a step past the highest number rounds to it.
    const double bound = highest + (highest * limits.epsilon / 4);
    const auto fits = [&](double part) { return !std::isfinite(part) || std::abs(part) <= bound; };
    return fits(value.real()) && fits(value.imag());
  }
  if (number.category() >= Category::floating) {
    return std::trunc(value.real()) >= limits.lowest.to<double>() && value.real() < highest + 1;
  }
  if (value.real() < 0) return number.to<std::int64_t>() >= limits.lowest.to<std::int64_t>();
  return number.to<std::uint64_t>() <= limits.highest.to<std::uint64_t>();
}

}  // namespace opdock
