// A SIMD register of elements, for the instruction set that this source is compiled for.
#pragma once

#include <hwy/highway.h>
#include <opdock/formula/traits.hpp>

#include <cstdint>
#include <type_traits>

#define OPDOCK_HAS_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

namespace opdock::formula::inline OPDOCK_ISA {

namespace hn = hwy::HWY_NAMESPACE;

/// N registers of elements. N is 1 here, or 2 in vec_pair.hpp.
template <class T, int N = 1>
struct Vec;
template <class T, int N = 1>
struct Mask;

/// The Highway tag of a whole register of T. A bool is a byte that holds 0 or 1.
template <class T>
using TagOf = hn::ScalableTag<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>;

/// One truth value for each lane of a Vec<T>.
template <class T>
struct Mask<T, 1> {
  using Values = Vec<T>;
  using Raw = hn::Mask<TagOf<T>>;
  Raw raw;

  friend OPDOCK_LANEWISE Mask operator&(Mask a, Mask b) { return {hn::And(a.raw, b.raw)}; }
  friend OPDOCK_LANEWISE Mask operator|(Mask a, Mask b) { return {hn::Or(a.raw, b.raw)}; }
  friend OPDOCK_LANEWISE Mask operator^(Mask a, Mask b) { return {hn::Xor(a.raw, b.raw)}; }
  friend OPDOCK_LANEWISE Mask operator~(Mask a) { return {hn::Not(a.raw)}; }
  friend OPDOCK_LANEWISE Mask operator!(Mask a) { return ~a; }
  friend OPDOCK_LANEWISE bool any_lane(Mask a) { return !hn::AllFalse(TagOf<T>(), a.raw); }
  friend OPDOCK_LANEWISE bool all_lanes(Mask a) { return hn::AllTrue(TagOf<T>(), a.raw); }
};

/// T is bool, an integer, float or double. Integers wrap; for bool, + is "or" and * is "and".
template <class T>
struct Vec<T, 1> {
  using Element = T;
  using Tag = TagOf<T>;
  using Raw = hn::Vec<Tag>;
  static constexpr Category kCategory = category(dtype_of<T>);
  static constexpr std::int64_t kLanes = hn::MaxLanes(Tag());
  Raw raw;

  Vec() = default;
  OPDOCK_LANEWISE Vec(Raw lanes) : raw(lanes) {}
  template <Arithmetic N>
  OPDOCK_LANEWISE Vec(N number) : raw(hn::Set(Tag(), static_cast<T>(number))) {}

  friend OPDOCK_LANEWISE Vec operator+(Vec a, Vec b) {
    if constexpr (kCategory == Category::boolean) return a | b;
    return hn::Add(a.raw, b.raw);
  }
  friend OPDOCK_LANEWISE Vec operator-(Vec a, Vec b) { return hn::Sub(a.raw, b.raw); }
  friend OPDOCK_LANEWISE Vec operator*(Vec a, Vec b) {
    if constexpr (kCategory == Category::boolean) return a & b;
    return hn::Mul(a.raw, b.raw);
  }
  /// Integers round towards zero, and `b` must not be zero.
  friend OPDOCK_LANEWISE Vec operator/(Vec a, Vec b) {
    if constexpr (kCategory == Category::floating) {
      return hn::Div(a.raw, b.raw);
    } else {
      return integer_quotient(a, b);
    }
  }
  friend OPDOCK_LANEWISE Vec operator-(Vec a) {
    if constexpr (HWY_ARCH_X86 && kCategory == Category::floating) {
      return Raw{-a.raw.raw};  // unlike Highway's, the compiler can fold this into an fma
    } else if constexpr (std::is_signed_v<T>) {
      return hn::Neg(a.raw);
    } else {
      return 0 - a;
    }
  }

  friend OPDOCK_LANEWISE Vec operator&(Vec a, Vec b) { return hn::And(a.raw, b.raw); }
  friend OPDOCK_LANEWISE Vec operator|(Vec a, Vec b) { return hn::Or(a.raw, b.raw); }
  friend OPDOCK_LANEWISE Vec operator^(Vec a, Vec b) { return hn::Xor(a.raw, b.raw); }
  friend OPDOCK_LANEWISE Vec operator~(Vec a) {
    if constexpr (kCategory == Category::boolean) return a ^ true;
    return hn::Not(a.raw);
  }
  friend OPDOCK_LANEWISE Vec operator<<(Vec a, int bits) { return hn::ShiftLeftSame(a.raw, bits); }
  friend OPDOCK_LANEWISE Vec operator>>(Vec a, int bits) { return hn::ShiftRightSame(a.raw, bits); }

  friend OPDOCK_LANEWISE Mask<T> operator==(Vec a, Vec b) { return {hn::Eq(a.raw, b.raw)}; }
  friend OPDOCK_LANEWISE Mask<T> operator!=(Vec a, Vec b) { return ~(a == b); }  // Highway's is false for NaN
  friend OPDOCK_LANEWISE Mask<T> operator<(Vec a, Vec b) { return {hn::Lt(a.raw, b.raw)}; }
  friend OPDOCK_LANEWISE Mask<T> operator<=(Vec a, Vec b) { return {hn::Le(a.raw, b.raw)}; }
  friend OPDOCK_LANEWISE Mask<T> operator>(Vec a, Vec b) { return b < a; }
  friend OPDOCK_LANEWISE Mask<T> operator>=(Vec a, Vec b) { return b <= a; }
  friend OPDOCK_LANEWISE Mask<T> operator!(Vec a) { return a == 0; }

  OPDOCK_LANEWISE Vec& operator+=(Vec other) { return *this = *this + other; }
  OPDOCK_LANEWISE Vec& operator-=(Vec other) { return *this = *this - other; }
  OPDOCK_LANEWISE Vec& operator*=(Vec other) { return *this = *this * other; }
};

template <class T>
OPDOCK_LANEWISE Vec<T> where(Mask<T> condition, Vec<T> a, Vec<T> b) {
  return hn::IfThenElse(condition.raw, a.raw, b.raw);
}

/// a * b + c, rounded once where the hardware can, and otherwise twice.
template <class T>
OPDOCK_LANEWISE Vec<T> fma(Vec<T> a, Vec<T> b, Vec<T> c) {
  if constexpr (std::is_floating_point_v<T>) {
    return hn::MulAdd(a.raw, b.raw, c.raw);
  } else {
    return a * b + c;
  }
}

template <class T>
OPDOCK_LANEWISE Mask<T> isnan(Vec<T> x) {
  if constexpr (std::is_floating_point_v<T>) {
    return {hn::IsNaN(x.raw)};
  } else {
    return {hn::MaskFalse(TagOf<T>())};
  }
}

/// True for -0 too.
template <class T>
OPDOCK_LANEWISE Mask<T> has_sign_bit(Vec<T> x) {
  return {hn::IsNegative(x.raw)};
}

/// `bit` holds a power of two.
template <class T>
OPDOCK_LANEWISE Mask<T> has_bit(Vec<T> x, std::type_identity_t<Vec<T>> bit) {
  return {hn::TestBit(x.raw, bit.raw)};
}

template <class T>
OPDOCK_LANEWISE T first_lane(Vec<T> x) {
  return hn::GetLane(x.raw);
}

/// Cheaper than maximum and minimum, for a limit that is not NaN. A NaN in `x` stays.
template <class T>
OPDOCK_LANEWISE Vec<T> at_least(Vec<T> x, std::type_identity_t<Vec<T>> limit) {
  if constexpr (HWY_ARCH_X86 || std::is_integral_v<T>) return hn::Max(limit.raw, x.raw);  // x86 favours the second
  return where(x < limit, limit, x);
}
template <class T>
OPDOCK_LANEWISE Vec<T> at_most(Vec<T> x, std::type_identity_t<Vec<T>> limit) {
  if constexpr (HWY_ARCH_X86 || std::is_integral_v<T>) return hn::Min(limit.raw, x.raw);
  return where(x > limit, limit, x);
}

/// `x`, or NaN where `source` is.
template <class T>
OPDOCK_LANEWISE Vec<T> with_nan_of(Vec<T> source, Vec<T> x) {
  if constexpr (std::is_integral_v<T>) {
    return x;
  } else if constexpr (OPDOCK_HAS_AVX512) {
    return where(isnan(source), source, x);
  } else {
    return x | hn::VecFromMask(TagOf<T>(), isnan(source).raw);  // all ones are a NaN, and this is cheaper than a blend
  }
}

/// NaN if either is. Of two zeros, the first.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> maximum(Vec<T, N> a, Vec<T, N> b) {
  return with_nan_of(b, at_least(a, b));
}
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> minimum(Vec<T, N> a, Vec<T, N> b) {
  return with_nan_of(b, at_most(a, b));
}

template <class T>
OPDOCK_LANEWISE Vec<T> abs(Vec<T> x) {
  if constexpr (std::is_signed_v<T>) {
    return hn::Abs(x.raw);
  } else {
    return x;
  }
}

template <class T>
OPDOCK_LANEWISE Vec<T> copysign(Vec<T> magnitude, Vec<T> sign) {
  return hn::CopySign(magnitude.raw, sign.raw);
}

template <class T>
OPDOCK_LANEWISE Vec<T> sqrt(Vec<T> x) {
  return hn::Sqrt(x.raw);
}

/// Highway's emulation of rounding on SSE2 may lose the sign of a zero.
template <class T>
OPDOCK_LANEWISE Vec<T> keeping_sign(Vec<T> rounded, Vec<T> x) {
  return HWY_TARGET == HWY_SSE2 ? copysign(rounded, x) : rounded;
}

template <class T>
OPDOCK_LANEWISE Vec<T> floor(Vec<T> x) {
  return keeping_sign<T>(hn::Floor(x.raw), x);
}
template <class T>
OPDOCK_LANEWISE Vec<T> ceil(Vec<T> x) {
  return keeping_sign<T>(hn::Ceil(x.raw), x);
}
template <class T>
OPDOCK_LANEWISE Vec<T> trunc(Vec<T> x) {
  return keeping_sign<T>(hn::Trunc(x.raw), x);
}
/// To the nearest integer, with ties to even.
template <class T>
OPDOCK_LANEWISE Vec<T> rint(Vec<T> x) {
  return keeping_sign<T>(hn::Round(x.raw), x);
}

}  // namespace opdock::formula::inline OPDOCK_ISA
