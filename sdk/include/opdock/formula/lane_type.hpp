// One element with the interface of a Vec.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <opdock/formula/traits.hpp>
#include <type_traits>

namespace opdock::formula {

template <class T>
struct Lane;

/// What comparing two Lane<T> gives; for complex lanes, T is the type of their parts.
template <class T>
struct Flag {
  using Values = Lane<T>;
  bool raw;

  friend OPDOCK_LANEWISE Flag operator&(Flag a, Flag b) { return {a.raw && b.raw}; }
  friend OPDOCK_LANEWISE Flag operator|(Flag a, Flag b) { return {a.raw || b.raw}; }
  friend OPDOCK_LANEWISE Flag operator^(Flag a, Flag b) { return {a.raw != b.raw}; }
  friend OPDOCK_LANEWISE Flag operator~(Flag a) { return {!a.raw}; }
  friend OPDOCK_LANEWISE Flag operator!(Flag a) { return {!a.raw}; }
  friend OPDOCK_LANEWISE bool any_lane(Flag a) { return a.raw; }
  friend OPDOCK_LANEWISE bool all_lanes(Flag a) { return a.raw; }
};

/// Numbers are converted to T before they take part, so a literal never widens the arithmetic.
template <class T>
struct Lane {
  using Element = T;
  using Real = opdock::Element<real_part(dtype_of<T>)>;
  static constexpr Category kCategory = category(dtype_of<T>);
  static constexpr std::int64_t kLanes = 1;
  T raw;

  Lane() = default;
  OPDOCK_LANEWISE Lane(T value) : raw(value) {}
  template <Arithmetic N>
  OPDOCK_LANEWISE Lane(N number) : raw(static_cast<Real>(number)) {}

  friend OPDOCK_LANEWISE Lane operator+(Lane a, Lane b) { return a.wrapping() + b.wrapping(); }
  friend OPDOCK_LANEWISE Lane operator-(Lane a, Lane b) { return a.wrapping() - b.wrapping(); }
  friend OPDOCK_LANEWISE Lane operator-(Lane a) { return -a.wrapping(); }
  friend OPDOCK_LANEWISE Lane operator*(Lane a, Lane b) {
    if constexpr (kCategory == Category::complex) {
      return complex_product(a, b);
    } else {
      return a.wrapping() * b.wrapping();
    }
  }
  /// Integers round towards zero, and `b` must not be zero.
  friend OPDOCK_LANEWISE Lane operator/(Lane a, Lane b) {
    if constexpr (kCategory == Category::complex) {
      return complex_quotient(a, b);
    } else if constexpr (std::signed_integral<T>) {
      return b.raw == -1 ? -a : Lane(a.raw / b.raw);
    } else {
      return a.raw / b.raw;
    }
  }

  friend OPDOCK_LANEWISE Lane operator&(Lane a, Lane b) { return a.wrapping() & b.wrapping(); }
  friend OPDOCK_LANEWISE Lane operator|(Lane a, Lane b) { return a.wrapping() | b.wrapping(); }
  friend OPDOCK_LANEWISE Lane operator^(Lane a, Lane b) { return a.wrapping() ^ b.wrapping(); }
  friend OPDOCK_LANEWISE Lane operator~(Lane a) { return a ^ -1; }
  friend OPDOCK_LANEWISE Lane operator<<(Lane a, int bits) { return a.wrapping() << bits; }
  friend OPDOCK_LANEWISE Lane operator>>(Lane a, int bits) { return a.raw >> bits; }

  friend OPDOCK_LANEWISE Flag<Real> operator==(Lane a, Lane b) { return {a.raw == b.raw}; }
  friend OPDOCK_LANEWISE Flag<Real> operator!=(Lane a, Lane b) { return {a.raw != b.raw}; }
  friend OPDOCK_LANEWISE Flag<Real> operator<(Lane a, Lane b) { return {a.raw < b.raw}; }
  friend OPDOCK_LANEWISE Flag<Real> operator<=(Lane a, Lane b) { return {a.raw <= b.raw}; }
  friend OPDOCK_LANEWISE Flag<Real> operator>(Lane a, Lane b) { return b < a; }
  friend OPDOCK_LANEWISE Flag<Real> operator>=(Lane a, Lane b) { return b <= a; }
  friend OPDOCK_LANEWISE Flag<Real> operator!(Lane a) { return a == 0; }

  OPDOCK_LANEWISE Lane& operator+=(Lane other) { return *this = *this + other; }
  OPDOCK_LANEWISE Lane& operator-=(Lane other) { return *this = *this - other; }
  OPDOCK_LANEWISE Lane& operator*=(Lane other) { return *this = *this * other; }

 private:
  /// The value in a type whose overflow is defined.
  OPDOCK_LANEWISE auto wrapping() const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<std::make_unsigned_t<std::common_type_t<T, int>>>(raw);
    } else {
      return raw;
    }
  }
};

template <class T>
OPDOCK_LANEWISE Lane<T> where(Flag<typename Lane<T>::Real> condition, Lane<T> a, Lane<T> b) {
  if constexpr (ComplexLanes<Lane<T>>) {
    return T(condition.raw ? a.raw.real() : b.raw.real(), condition.raw ? a.raw.imag() : b.raw.imag());
  } else {
    return condition.raw ? a : b;
  }
}

}  // namespace opdock::formula
