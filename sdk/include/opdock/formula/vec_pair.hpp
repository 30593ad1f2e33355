// Two registers as one Vec. A long formula is bound by the latency of its steps, and on a pair each step has an
// independent twin right beside it.
#pragma once

#include <cstdint>
#include <opdock/formula/vec_type.hpp>
#include <type_traits>

namespace opdock::formula::inline OPDOCK_ISA {

#define OPDOCK_PAIR_OPERATOR(Result, Operand, op) \
  friend OPDOCK_LANEWISE Result operator op(Operand a, Operand b) { return {a.low op b.low, a.high op b.high}; }

template <class T>
struct Mask<T, 2> {
  using Values = Vec<T, 2>;
  Mask<T> low;
  Mask<T> high;

  OPDOCK_PAIR_OPERATOR(Mask, Mask, &)
  OPDOCK_PAIR_OPERATOR(Mask, Mask, |)
  OPDOCK_PAIR_OPERATOR(Mask, Mask, ^)
  friend OPDOCK_LANEWISE Mask operator~(Mask a) { return {~a.low, ~a.high}; }
  friend OPDOCK_LANEWISE Mask operator!(Mask a) { return ~a; }
  friend OPDOCK_LANEWISE bool any_lane(Mask a) { return any_lane(a.low | a.high); }
  friend OPDOCK_LANEWISE bool all_lanes(Mask a) { return all_lanes(a.low & a.high); }
};

template <class T>
struct Vec<T, 2> {
  using Element = T;
  using Truths = Mask<T, 2>;
  static constexpr Category kCategory = Vec<T>::kCategory;
  static constexpr std::int64_t kLanes = 2 * Vec<T>::kLanes;
  Vec<T> low;
  Vec<T> high;

  Vec() = default;
  OPDOCK_LANEWISE Vec(Vec<T> first, Vec<T> second) : low(first), high(second) {}
  template <Arithmetic N>
  OPDOCK_LANEWISE Vec(N number) : low(number), high(low) {}

  OPDOCK_PAIR_OPERATOR(Vec, Vec, +)
  OPDOCK_PAIR_OPERATOR(Vec, Vec, -)
  OPDOCK_PAIR_OPERATOR(Vec, Vec, *)
  OPDOCK_PAIR_OPERATOR(Vec, Vec, /)
  OPDOCK_PAIR_OPERATOR(Vec, Vec, &)
  OPDOCK_PAIR_OPERATOR(Vec, Vec, |)
  OPDOCK_PAIR_OPERATOR(Vec, Vec, ^)
  OPDOCK_PAIR_OPERATOR(Truths, Vec, ==)
  OPDOCK_PAIR_OPERATOR(Truths, Vec, !=)
  OPDOCK_PAIR_OPERATOR(Truths, Vec, <)
  OPDOCK_PAIR_OPERATOR(Truths, Vec, <=)
  OPDOCK_PAIR_OPERATOR(Truths, Vec, >)
  OPDOCK_PAIR_OPERATOR(Truths, Vec, >=)
  friend OPDOCK_LANEWISE Vec operator-(Vec a) { return {-a.low, -a.high}; }
  friend OPDOCK_LANEWISE Vec operator~(Vec a) { return {~a.low, ~a.high}; }
  friend OPDOCK_LANEWISE Truths operator!(Vec a) { return a == 0; }
  friend OPDOCK_LANEWISE Vec operator<<(Vec a, int bits) { return {a.low << bits, a.high << bits}; }
  friend OPDOCK_LANEWISE Vec operator>>(Vec a, int bits) { return {a.low >> bits, a.high >> bits}; }

  OPDOCK_LANEWISE Vec& operator+=(Vec other) { return *this = *this + other; }
  OPDOCK_LANEWISE Vec& operator-=(Vec other) { return *this = *this - other; }
  OPDOCK_LANEWISE Vec& operator*=(Vec other) { return *this = *this * other; }
};

#define OPDOCK_PAIR_UNARY(Result, name)            \
  template <class T>                               \
  OPDOCK_LANEWISE Result<T, 2> name(Vec<T, 2> x) { \
    return {name(x.low), name(x.high)};            \
  }
#define OPDOCK_PAIR_BINARY(Result, name)                                              \
  template <class T>                                                                  \
  OPDOCK_LANEWISE Result<T, 2> name(Vec<T, 2> a, std::type_identity_t<Vec<T, 2>> b) { \
    return {name(a.low, b.low), name(a.high, b.high)};                                \
  }

OPDOCK_PAIR_UNARY(Mask, isnan)
OPDOCK_PAIR_UNARY(Mask, has_sign_bit)
OPDOCK_PAIR_UNARY(Vec, abs)
OPDOCK_PAIR_UNARY(Vec, sqrt)
OPDOCK_PAIR_UNARY(Vec, floor)
OPDOCK_PAIR_UNARY(Vec, ceil)
OPDOCK_PAIR_UNARY(Vec, trunc)
OPDOCK_PAIR_UNARY(Vec, rint)
OPDOCK_PAIR_BINARY(Mask, has_bit)
OPDOCK_PAIR_BINARY(Vec, at_least)
OPDOCK_PAIR_BINARY(Vec, at_most)
OPDOCK_PAIR_BINARY(Vec, with_nan_of)

#undef OPDOCK_PAIR_BINARY
#undef OPDOCK_PAIR_UNARY
#undef OPDOCK_PAIR_OPERATOR

template <class T>
OPDOCK_LANEWISE Vec<T, 2> copysign(Vec<T, 2> magnitude, Vec<T, 2> sign) {
  return {copysign(magnitude.low, sign.low), copysign(magnitude.high, sign.high)};
}

template <class T>
OPDOCK_LANEWISE Vec<T, 2> where(Mask<T, 2> condition, Vec<T, 2> a, Vec<T, 2> b) {
  return {where(condition.low, a.low, b.low), where(condition.high, a.high, b.high)};
}

template <class T>
OPDOCK_LANEWISE Vec<T, 2> fma(Vec<T, 2> a, Vec<T, 2> b, Vec<T, 2> c) {
  return {fma(a.low, b.low, c.low), fma(a.high, b.high, c.high)};
}

template <class T>
OPDOCK_LANEWISE T first_lane(Vec<T, 2> x) {
  return first_lane(x.low);
}

/// Applies a function of single registers to each of the N.
template <class T, int N, class... More>
OPDOCK_LANEWISE Vec<T, N> each_register(auto function, Vec<T, N> first, More... more) {
  if constexpr (N == 2) {
    return {function(first.low, more.low...), function(first.high, more.high...)};
  } else {
    return function(first, more...);
  }
}

}  // namespace opdock::formula::inline OPDOCK_ISA
