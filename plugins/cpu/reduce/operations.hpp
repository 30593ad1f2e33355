// The operations on vectors that reductions and scans are made of. Each has a `Lane` type, a `kIdentity`, and a
// `combine` that may be applied in any order.
#pragma once

#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The lanes that one element takes: two for an operation on complex numbers.
template <class Op>
inline constexpr int kPartsOf = 1;
template <class Op>
  requires(Op::kParts > 1)
inline constexpr int kPartsOf<Op> = Op::kParts;

/// The dtype of the elements whose parts are of type T.
template <class Op, class T>
inline constexpr DType kElementDType = dtype_of<std::conditional_t<kPartsOf<Op> == 2, std::complex<T>, T>>;

template <class Op>
OPDOCK_LANEWISE void store_first_element(typename Op::Lane* to, Vec<typename Op::Lane> lanes) {
  const hn::CappedTag<typename Op::Lane, kPartsOf<Op>> tag;
  hn::StoreU(hn::ResizeBitCast(tag, lanes.raw), tag, to);
}

template <class Op, class Lane = Op::Lane>
OPDOCK_LANEWISE Vec<Lane> repeat_element(const Lane* from) {
  if constexpr (kPartsOf<Op> == 1) {
    return *from;
  } else {
    return hn::OddEven(Vec<Lane>(from[1]).raw, Vec<Lane>(from[0]).raw);
  }
}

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
struct AddComplex : Add<T> {
  static constexpr int kParts = 2;
};

/// The plain formula, as `mul` has it, which looks for no infinities in a NaN.
template <class T>
struct MultiplyComplex {
  struct One {
    OPDOCK_LANEWISE operator Vec<T>() const { return hn::OddEven(Vec<T>(0).raw, Vec<T>(1).raw); }
  };

  using Lane = T;
  static constexpr int kParts = 2;
  static constexpr One kIdentity{};
  static OPDOCK_LANEWISE Vec<T> combine(Vec<T> a, Vec<T> b) {
    return hn::MulAddSub(a.raw, hn::DupEven(b.raw), hn::Mul(hn::Reverse2(TagOf<T>(), a.raw), hn::DupOdd(b.raw)));
  }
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
  static constexpr bool kLargest = Largest;
  static constexpr T kLowest = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  static constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kIdentity = Largest ? kLowest : kHighest;

  static OPDOCK_LANEWISE Vec<T> combine(Vec<T> a, Vec<T> b) {
    const Vec<T> chosen = Largest ? hn::Max(a.raw, b.raw) : hn::Min(a.raw, b.raw);
    if constexpr (std::is_integral_v<T>) {
      return chosen;
    } else {
      // A lane of all ones is a NaN, and cheaper to make than either operand's is to pick.
      // x86 chooses `b` beside any NaN, so a fold that passes its total as `b` need not wait for a test of that.
      return chosen | hn::VecFromMask(TagOf<T>(), HWY_ARCH_X86 ? hn::IsNaN(a.raw) : hn::IsEitherNaN(a.raw, b.raw));
    }
  }

  /// NaN beats every number.
  static OPDOCK_LANEWISE Mask<T> beats(Vec<T> a, Vec<T> b) { return ~((Largest ? a <= b : a >= b) | isnan(b)); }
  static bool beats(T a, T b) { return !((Largest ? a <= b : a >= b) || std::isnan(b)); }
};

/// A quicker Extreme that may pass over NaN, for callers to whom that shows otherwise, as in a sum of exponentials.
template <class T, bool Largest>
struct Leading : Extreme<T, Largest> {
  static OPDOCK_LANEWISE Vec<T> combine(Vec<T> a, Vec<T> b) {
    return Largest ? hn::Max(a.raw, b.raw) : hn::Min(a.raw, b.raw);
  }
};

template <class T>
using Max = Extreme<T, true>;
template <class T>
using Min = Extreme<T, false>;

}  // namespace opdock::cpu::inline OPDOCK_ISA
