// The operations on vectors that reductions and scans are made of. Each has a `Lane` type, a `kIdentity`, and a
// `combine` that may be applied in any order.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class T>
struct Add {
  using Lane = T;
  static constexpr T kIdentity = 0;
  static OPDOCK_LANEWISE Vec<T> combine(Vec<T> a, Vec<T> b) { return a + b; }
};

template <class T>
struct Multiply {
  using Lane = T;
  static constexpr T kIdentity = 1;
  static OPDOCK_LANEWISE Vec<T> combine(Vec<T> a, Vec<T> b) { return a * b; }
};

template <class T>
struct Or {
  using Lane = T;
  static constexpr T kIdentity = 0;
  static OPDOCK_LANEWISE Vec<T> combine(Vec<T> a, Vec<T> b) { return a | b; }
};

template <class T, bool Largest>
struct Extreme {
  using Lane = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T kLowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  static constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kIdentity = Largest ? kLowest : kHighest;

  static OPDOCK_LANEWISE Vec<T> combine(Vec<T> a, Vec<T> b) {
    const Vec<T> chosen = Largest ? hn::Max(a.raw, b.raw) : hn::Min(a.raw, b.raw);
    if constexpr (std::is_integral_v<T>) {
      return chosen;
    } else {
      // A lane of all ones is a NaN, and cheaper to make than either operand's is to pick.
      return chosen | hn::VecFromMask(TagOf<T>(), hn::IsEitherNaN(a.raw, b.raw));
    }
  }

  /// NaN beats every number.
  static OPDOCK_LANEWISE Mask<T> beats(Vec<T> a, Vec<T> b) { return ~((Largest ? a <= b : a >= b) | isnan(b)); }
  static bool beats(T a, T b) { return !((Largest ? a <= b : a >= b) || std::isnan(b)); }
};

template <class T>
using Max = Extreme<T, true>;
template <class T>
using Min = Extreme<T, false>;

}  // namespace opdock::cpu::inline OPDOCK_ISA
