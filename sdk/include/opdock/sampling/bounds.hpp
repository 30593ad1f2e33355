// The ends of an interval as a floating dtype holds them. A value that is clamped to these stays inside when rounded.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <opdock/limits.hpp>

namespace opdock::sampling {

/// The least number of `dtype` that is at least `number` and finite. It is past the dtype's range if there is none.
inline double round_up(double number, DType dtype) {
  const Limits limits = limits_of(dtype);
  number = std::max(number, limits.lowest.as.real);
  if (dtype == DType::float64 || number > limits.highest.as.real) return number;
  const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(number) & 0x7FF0000000000000);
  const double spacing = std::max(binade, dtype == DType::float16 ? 0x1p-14 : 0x1p-126) * limits.epsilon;
  return std::ceil(number / spacing) * spacing;
}

/// That in which the bounds of a call of `random_uniform` or `random_trunc_normal` must hold.
template <class Args>
DType stored_dtype(const Args& args) {
  if (!args.stored_as) return *args.dtype;
  return *args.stored_as == Args::StoredAs::float16 ? DType::float16 : DType::bfloat16;
}

struct Bounds {
  /// Of [low, high].
  static Bounds closed(double low, double high, DType dtype) { return {round_up(low, dtype), -round_up(-high, dtype)}; }
  /// Of [low, high).
  static Bounds half_open(double low, double high, DType dtype) {
    return closed(low, std::nextafter(high, -HUGE_VAL), dtype);
  }

  bool empty() const { return least > greatest; }

  double least;
  double greatest;
};

}  // namespace opdock::sampling
