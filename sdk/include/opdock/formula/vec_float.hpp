// The tools from which the math functions of Vec are built: polynomials, exact products, exponents and mantissas.
#pragma once

#include <opdock/formula/coefficients.hpp>
#include <opdock/formula/mixed.hpp>
#include <opdock/formula/vec_memory.hpp>

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>

#define OPDOCK_HAS_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

namespace opdock::formula::inline OPDOCK_ISA {

/// Applies a function of single elements to each lane. For rare cases only.
template <class T, class... More>
[[gnu::noinline]] Vec<T> lane_by_lane(auto function, Vec<T> first, More... more) {
  using Elements = std::array<T, Vec<T>::kLanes>;
  const auto spill = [](Vec<T> values) {
    Elements elements;
    store(elements.data(), values);
    return elements;
  };
  return [&](Elements results, const auto&... others) {
    for (std::size_t lane = 0; lane < results.size(); ++lane) results[lane] = function(results[lane], others[lane]...);
    return load(results.data());
  }(spill(first), spill(more)...);
}

/// a * b + c, always rounded once. Slow without the hardware for it.
template <std::floating_point T>
OPDOCK_LANEWISE Vec<T> exact_fma(Vec<T> a, Vec<T> b, Vec<T> c) {
  if constexpr (HWY_NATIVE_FMA) {
    return fma(a, b, c);
  } else {
    if (all_lanes(abs(a) == 1)) return a * b + c;  // the product is exact
    return lane_by_lane([](T x, T y, T z) { return std::fma(x, y, z); }, a, b, c);
  }
}

namespace math {

template <class T>
inline constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr int kExponentBias = std::numeric_limits<T>::max_exponent - 1;

/// Adding this to a small number rounds it to an integer, which the low bits of the sum then hold.
template <class T>
inline constexpr T kRounder = by_precision<T>(0x1.8p23F, 0x1.8p52);

template <class T>
using Bits = Vec<hwy::MakeUnsigned<T>>;

template <class T>
OPDOCK_LANEWISE Bits<T> to_bits(Vec<T> x) {
  return hn::BitCast(typename Bits<T>::Tag(), x.raw);
}
template <class T>
OPDOCK_LANEWISE Vec<T> from_bits(Bits<T> bits) {
  return hn::BitCast(TagOf<T>(), bits.raw);
}
template <class T, class From>
OPDOCK_LANEWISE Mask<T> mask_for(Mask<From> mask) {
  return {hn::RebindMask(TagOf<T>(), mask.raw)};
}

/// Horner's rule over every `Step`th coefficient from `First` on.
template <const auto& Coefficients, std::size_t First, std::size_t Step, class T>
OPDOCK_LANEWISE Vec<T> horner(Vec<T> x) {
  if constexpr (First + Step >= Coefficients.size()) {
    return Coefficients[First];
  } else {
    return fma(horner<Coefficients, First + Step, Step>(x), x, Vec<T>(Coefficients[First]));
  }
}

/// A long polynomial runs as two chains, which halves its latency, up to the terms that decide its accuracy.
template <const auto& Coefficients, class T>
OPDOCK_LANEWISE Vec<T> polynomial(Vec<T> x) {
  if constexpr (Coefficients.size() < 8) {
    return horner<Coefficients, 0, 1>(x);
  } else {
    const Vec<T> rest = fma(horner<Coefficients, 3, 2>(x * x), x, horner<Coefficients, 2, 2>(x * x));
    return fma(fma(rest, x, Vec<T>(Coefficients[1])), x, Vec<T>(Coefficients[0]));
  }
}

/// 2^n, for an integer n that makes it a normal number.
template <class T>
OPDOCK_LANEWISE Vec<T> power_of_two(Vec<T> n) {
  return from_bits<T>(to_bits(n + (kRounder<T> + kExponentBias<T>)) << kMantissaBits<T>);
}

/// x * 2^n, with gradual underflow and overflow, for an integer n of up to twice the range of exponents.
template <class T>
OPDOCK_LANEWISE Vec<T> scale(Vec<T> x, Vec<T> n) {
#if OPDOCK_HAS_AVX512
  return hn::MulByFloorPow2(x.raw, n.raw);
#else
  const Vec<T> half = fma(n, 0.5, kRounder<T>) - kRounder<T>;
  return x * power_of_two(half) * power_of_two(n - half);
#endif
}

/// mantissa * 2^exponent, with the mantissa in [0.75, 1.5).
template <class T>
struct Normalised {
  Vec<T> mantissa;
  Vec<T> exponent;
};

/// As logarithms need it: zero and infinity give infinite exponents, and a negative number gives NaN.
template <class T>
OPDOCK_LANEWISE Normalised<T> normalise(Vec<T> x) {
  using V = Vec<T>;
#if OPDOCK_HAS_AVX512
  constexpr auto kSign = static_cast<_MM_MANTISSA_SIGN_ENUM>(_MM_MANT_SIGN_zero | _MM_MANT_SIGN_nan);
  V mantissa;
  if constexpr (std::is_same_v<T, float>) {
    mantissa.raw.raw = _mm512_getmant_ps(x.raw.raw, _MM_MANT_NORM_p75_1p5, kSign);
  } else {
    mantissa.raw.raw = _mm512_getmant_pd(x.raw.raw, _MM_MANT_NORM_p75_1p5, kSign);
  }
  return {mantissa, V(hn::GetExponent(x.raw)) - V(hn::GetExponent(mantissa.raw))};
#else
  const auto split = [](V normal) __attribute__((always_inline)) {
    const Bits<T> biased = (to_bits(normal) + (to_bits(V(1)) - to_bits(V(0.75)))) >> kMantissaBits<T>;
    return Normalised<T>{from_bits<T>(to_bits(normal) - ((biased - kExponentBias<T>) << kMantissaBits<T>)),
                         from_bits<T>(biased | to_bits(V(kRounder<T>))) - (kRounder<T> + kExponentBias<T>)};
  };
  const Mask<T> tiny = x < std::numeric_limits<T>::min();
  if (all_lanes((x < kInfinity<T>)&~tiny)) [[likely]] {
    return split(x);
  }
  const auto [mantissa, exponent] = split(where(tiny, abs(x) * 0x1p60, x));
  const V finite_exponent = where(tiny, exponent - 60, exponent);
  return {where(x >= 0, mantissa, kNan<T>), where(x == 0, -kInfinity<T>, where(x == kInfinity<T>, x, finite_exponent))};
#endif
}

}  // namespace math
}  // namespace opdock::formula::inline OPDOCK_ISA
