// The ends of an interval as a floating dtype holds them. A value that is clamped to these stays inside when rounded.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/limits.hpp>

namespace opdock::sampling {

/// The least number of `dtype` that is at least `number` and finite. It is past the dtype's range if there is none.
inline double round_up(double number, DType dtype) {
  if (dtype == DType::float64) return std::max(number, std::numeric_limits<double>::lowest());
  const bool is_single = dtype == DType::float32;  // which is asked often enough to spare it the look-up
  const double highest = is_single ? std::numeric_limits<float>::max() : limits_of(dtype).highest.as.real;
  if (number > highest || number <= -highest) return std::max(number, -highest);
  const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(number) & 0x7FF0000000000000);
  const double epsilon = is_single ? 0x1p-23 : limits_of(dtype).epsilon;
  const double spacing = std::max(binade, dtype == DType::float16 ? 0x1p-14 : 0x1p-126) * epsilon;
  const double towards_zero = static_cast<std::int32_t>(number / spacing) * spacing;
  return towards_zero < number ? towards_zero + spacing : towards_zero;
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
