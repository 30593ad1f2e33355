// The tools from which the math functions of Vec are built: polynomials, exact products, exponents and mantissas.
#pragma once

#include <opdock/formula/coefficients.hpp>
#include <opdock/formula/mixed.hpp>
#include <opdock/formula/vec_memory.hpp>
#include <opdock/formula/vec_pair.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>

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
template <class T, class... More>
OPDOCK_LANEWISE Vec<T, 2> lane_by_lane(auto function, Vec<T, 2> first, More... more) {
  return {lane_by_lane(function, first.low, more.low...), lane_by_lane(function, first.high, more.high...)};
}

/// a * b + c, always rounded once. Slow without the hardware for it.
template <std::floating_point T, int N>
OPDOCK_LANEWISE Vec<T, N> exact_fma(Vec<T, N> a, Vec<T, N> b, Vec<T, N> c) {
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

template <class T, int N = 1>
using Bits = Vec<hwy::MakeUnsigned<T>, N>;

/// The same bits, as lanes of T.
template <class T, class From, int N>
OPDOCK_LANEWISE Vec<T, N> from_bits(Vec<From, N> bits) {
  if constexpr (N == 2) {
    return {from_bits<T>(bits.low), from_bits<T>(bits.high)};
  } else {
    return hn::BitCast(TagOf<T>(), bits.raw);
  }
}
template <class T, int N>
OPDOCK_LANEWISE Bits<T, N> to_bits(Vec<T, N> x) {
  return from_bits<hwy::MakeUnsigned<T>>(x);
}
template <class T, class From, int N>
OPDOCK_LANEWISE Mask<T, N> mask_for(Mask<From, N> mask) {
  if constexpr (N == 2) {
    return {mask_for<T>(mask.low), mask_for<T>(mask.high)};
  } else {
    return {hn::RebindMask(TagOf<T>(), mask.raw)};
  }
}

/// Horner's rule over every `Step`th coefficient from `First` on.
template <const auto& Coefficients, std::size_t First, std::size_t Step, class T, int N>
OPDOCK_LANEWISE Vec<T, N> horner(Vec<T, N> x) {
  if constexpr (First + Step >= Coefficients.size()) {
    return Coefficients[First];
  } else {
    return fma(horner<Coefficients, First + Step, Step>(x), x, Vec<T, N>(Coefficients[First]));
  }
}

/// What `horner` gives, split into `Chains` that run side by side.
template <const auto& Coefficients, std::size_t First, std::size_t Step, int Chains, class T, int N>
OPDOCK_LANEWISE Vec<T, N> chained(Vec<T, N> x) {
  if constexpr (Chains == 1) {
    return horner<Coefficients, First, Step>(x);
  } else {
    const Vec<T, N> square = x * x;
    return fma(chained<Coefficients, First + Step, 2 * Step, Chains / 2>(square), x,
               chained<Coefficients, First, 2 * Step, Chains / 2>(square));
  }
}

/// A long polynomial runs as several chains, which cuts its latency, up to the terms that decide its accuracy.
template <const auto& Coefficients, class T, int N>
OPDOCK_LANEWISE Vec<T, N> polynomial(Vec<T, N> x) {
  if constexpr (Coefficients.size() < 8) {
    return horner<Coefficients, 0, 1>(x);
  } else {
    const Vec<T, N> rest = chained<Coefficients, 2, 1, (Coefficients.size() < 16 ? 2 : 4)>(x);
    return fma(fma(rest, x, Vec<T, N>(Coefficients[1])), x, Vec<T, N>(Coefficients[0]));
  }
}

/// 2^n, for an integer n that makes it a normal number.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> power_of_two(Vec<T, N> n) {
  return from_bits<T>(to_bits(n + (kRounder<T> + kExponentBias<T>)) << kMantissaBits<T>);
}

/// x * 2^n, with gradual underflow and overflow, for an integer n of up to twice the range of exponents.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> scale(Vec<T, N> x, Vec<T, N> n) {
#if OPDOCK_HAS_AVX512
  return each_register([](Vec<T> a, Vec<T> b) -> Vec<T> { return hn::MulByFloorPow2(a.raw, b.raw); }, x, n);
#else
  const Bits<T, N> both = to_bits(n + (kRounder<T> + 2 * kExponentBias<T>));  // the sum of two biased exponents
  const Bits<T, N> first = both >> 1;
  return x * from_bits<T>(first << kMantissaBits<T>) * from_bits<T>((both - first) << kMantissaBits<T>);
#endif
}

/// x * 2^n, for an integer n that makes 2^n a normal number.
template <class T, int N>
OPDOCK_LANEWISE Vec<T, N> scale_moderately(Vec<T, N> x, Vec<T, N> n) {
  if constexpr (OPDOCK_HAS_AVX512) {
    return scale(x, n);
  } else {
    return x * power_of_two(n);
  }
}

/// mantissa * 2^exponent, with the mantissa in [0.75, 1.5).
template <class T, int N>
struct Normalised {
  Vec<T, N> mantissa;
  Vec<T, N> exponent;
};

/// As logarithms need it: zero and infinity give infinite exponents, and a negative number gives NaN.
template <class T, int N>
OPDOCK_LANEWISE Normalised<T, N> normalise(Vec<T, N> x) {
  using V = Vec<T, N>;
#if OPDOCK_HAS_AVX512
  const auto mantissa_of = [](Vec<T> part) {
    constexpr auto kSign = static_cast<_MM_MANTISSA_SIGN_ENUM>(_MM_MANT_SIGN_zero | _MM_MANT_SIGN_nan);
    if constexpr (std::is_same_v<T, float>) {
      part.raw.raw = _mm512_getmant_ps(part.raw.raw, _MM_MANT_NORM_p75_1p5, kSign);
    } else {
      part.raw.raw = _mm512_getmant_pd(part.raw.raw, _MM_MANT_NORM_p75_1p5, kSign);
    }
    return part;
  };
  const auto exponent_of = [](Vec<T> part) -> Vec<T> { return hn::GetExponent(part.raw); };
  const V mantissa = each_register(mantissa_of, x);
  return {mantissa, each_register(exponent_of, x) - each_register(exponent_of, mantissa)};
#else
  const auto split = [](V normal) __attribute__((always_inline)) {
    using Pattern = hwy::MakeUnsigned<T>;
    constexpr auto kLeast = std::bit_cast<Pattern>(T{0.75});
    const Bits<T, N> shifted = to_bits(normal) + (std::bit_cast<Pattern>(T{1}) - kLeast);
    const Bits<T, N> biased = shifted >> kMantissaBits<T>;
    return Normalised<T, N>{from_bits<T>((shifted & hwy::MantissaMask<T>()) + kLeast),
                            (from_bits<T>(biased) | kRounder<T>)-(kRounder<T> + kExponentBias<T>)};
  };
  if (all_lanes((x >= std::numeric_limits<T>::min()) & (x < kInfinity<T>))) [[likely]] {
    return split(x);
  }
  const Mask<T, N> tiny = x < std::numeric_limits<T>::min();
  const auto [mantissa, exponent] = split(where(tiny, abs(x) * 0x1p60, x));
  const V finite_exponent = where(tiny, exponent - 60, exponent);
  return {where(x >= 0, mantissa, kNan<T>), where(x == 0, -kInfinity<T>, where(x == kInfinity<T>, x, finite_exponent))};
#endif
}

}  // namespace math
}  // namespace opdock::formula::inline OPDOCK_ISA
