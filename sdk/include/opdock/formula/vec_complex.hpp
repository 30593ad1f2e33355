// Complex numbers in SIMD registers, and their arithmetic.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <opdock/formula/lane.hpp>
#include <opdock/formula/vec_float.hpp>

namespace opdock::formula::inline OPDOCK_ISA {

/// One register of real parts and one of imaginary parts. T is float or double.
template <class T>
struct ComplexVec {
  using Element = std::complex<T>;
  static constexpr Category kCategory = Category::complex;
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;
  Vec<T> real;
  Vec<T> imag;

  ComplexVec() = default;
  OPDOCK_LANEWISE ComplexVec(Vec<T> x, Vec<T> y) : real(x), imag(y) {}
  OPDOCK_LANEWISE ComplexVec(Element number) : real(number.real()), imag(number.imag()) {}
  template <Arithmetic N>
  OPDOCK_LANEWISE ComplexVec(N number) : real(number), imag(0) {}

  friend OPDOCK_LANEWISE ComplexVec operator+(ComplexVec a, ComplexVec b) { return {a.real + b.real, a.imag + b.imag}; }
  friend OPDOCK_LANEWISE ComplexVec operator-(ComplexVec a, ComplexVec b) { return {a.real - b.real, a.imag - b.imag}; }
  friend OPDOCK_LANEWISE ComplexVec operator-(ComplexVec a) { return {-a.real, -a.imag}; }
  friend OPDOCK_LANEWISE ComplexVec operator*(ComplexVec a, ComplexVec b) {
    const auto [x, y] = product_of_parts(a.real, a.imag, b.real, b.imag);
    return {x, y};
  }
  friend OPDOCK_LANEWISE ComplexVec operator/(ComplexVec a, ComplexVec b) {
    const auto [x, y] = quotient_of_parts(a.real, a.imag, b.real, b.imag);
    return {x, y};
  }

  friend OPDOCK_LANEWISE Mask<T> operator==(ComplexVec a, ComplexVec b) {
    return (a.real == b.real) & (a.imag == b.imag);
  }
  friend OPDOCK_LANEWISE Mask<T> operator!=(ComplexVec a, ComplexVec b) { return ~(a == b); }
  friend OPDOCK_LANEWISE Mask<T> operator!(ComplexVec a) { return a == 0; }

  OPDOCK_LANEWISE ComplexVec& operator+=(ComplexVec other) { return *this = *this + other; }
  OPDOCK_LANEWISE ComplexVec& operator-=(ComplexVec other) { return *this = *this - other; }
  OPDOCK_LANEWISE ComplexVec& operator*=(ComplexVec other) { return *this = *this * other; }
};

template <class T>
OPDOCK_LANEWISE ComplexVec<T> load_complex(const std::complex<T>* from) {
  const Vec<T> low = load(reinterpret_cast<const T*>(from));
  const Vec<T> high = load(reinterpret_cast<const T*>(from) + Vec<T>::kLanes);
  return {hn::ConcatEven(TagOf<T>(), high.raw, low.raw), hn::ConcatOdd(TagOf<T>(), high.raw, low.raw)};
}

/// `streaming` is as in `stream`.
template <class T>
OPDOCK_LANEWISE void store_complex(std::complex<T>* to, ComplexVec<T> z, bool streaming = false) {
  T* const parts = reinterpret_cast<T*>(to);
  packing::write_whole(parts, hn::InterleaveWholeLower(TagOf<T>(), z.real.raw, z.imag.raw), streaming);
  packing::write_whole(parts + z.kLanes, hn::InterleaveWholeUpper(TagOf<T>(), z.real.raw, z.imag.raw), streaming);
}

template <class T>
OPDOCK_LANEWISE ComplexVec<T> where(Mask<T> condition, ComplexVec<T> a, ComplexVec<T> b) {
  return {where(condition, a.real, b.real), where(condition, a.imag, b.imag)};
}

template <class T>
OPDOCK_LANEWISE ComplexVec<T> fma(ComplexVec<T> a, ComplexVec<T> b, ComplexVec<T> c) {
  return a * b + c;
}

template <class T>
OPDOCK_LANEWISE Mask<T> isnan(ComplexVec<T> z) {
  return isnan(z.real) | isnan(z.imag);
}

template <class T>
OPDOCK_LANEWISE Mask<T> isinf(ComplexVec<T> z) {
  return isinf(z.real) | isinf(z.imag);
}

template <class T>
OPDOCK_LANEWISE std::complex<T> first_lane(ComplexVec<T> z) {
  return {first_lane(z.real), first_lane(z.imag)};
}

/// `result`, with `function` of the operands' Lanes in the lanes that are not `usual`. For rare cases only.
template <class T, class... Operands>
[[gnu::noinline]] ComplexVec<T> mend_lanes(Mask<T> usual, ComplexVec<T> result, auto function, Operands... operands) {
  using Elements = std::array<std::complex<T>, Vec<T>::kLanes>;
  const auto spill = [](ComplexVec<T> values) {
    Elements elements;
    store_complex(elements.data(), values);
    return elements;
  };
  return [&](Elements results, const auto&... elements) {
    const std::uint64_t kept = hn::BitsFromMask(TagOf<T>(), usual.raw);
    for (std::size_t lane = 0; lane < results.size(); ++lane) {
      if ((kept >> lane & 1) == 0) results[lane] = function(Lane(elements[lane])...).raw;
    }
    return load_complex(results.data());
  }(spill(result), spill(operands)...);
}

template <class T>
OPDOCK_LANEWISE Vec<T> abs(ComplexVec<T> z) {
  constexpr T kMostSquare = by_precision<T>(0x1p90F, 0x1p900);
  const Vec<T> square = fma(z.real, z.real, z.imag * z.imag);
  const Mask<T> usual = (square < kMostSquare) & ((square > 1 / kMostSquare) | (z == 0));
  if (all_lanes(usual)) [[likely]] {
    return sqrt(square);
  }
  return where(usual, sqrt(square), lane_by_lane([](T x, T y) { return std::hypot(x, y); }, z.real, z.imag));
}

}  // namespace opdock::formula::inline OPDOCK_ISA
