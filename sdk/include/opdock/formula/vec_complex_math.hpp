// The math functions of a ComplexVec. Each is computed in double, by a formula that holds for moderate numbers. The
// other lanes, and so C99's special values, are left to the function of a Lane.
#pragma once

#include <numbers>
#include <opdock/formula/vec_complex.hpp>
#include <opdock/formula/vec_exp.hpp>
#include <opdock/formula/vec_log.hpp>
#include <opdock/formula/vec_trig.hpp>

namespace opdock::formula::inline OPDOCK_ISA {
namespace complex_math {

using V = Vec<double>;
using Z = ComplexVec<double>;

/// Bounds on the parts of a number, within which no square, and no square of an exponential, leaves the range.
inline constexpr double kMostPart = 0x1p200;
inline constexpr double kMostExponent = 300;

OPDOCK_LANEWISE Z times_i(Z z) { return {-z.imag, z.real}; }
OPDOCK_LANEWISE Z over_i(Z z) { return {z.imag, -z.real}; }
OPDOCK_LANEWISE Z scaled(Z z, V factor) { return {z.real * factor, z.imag * factor}; }
OPDOCK_LANEWISE V square_of_size(Z z) { return fma(z.real, z.real, z.imag * z.imag); }

OPDOCK_LANEWISE Mask<double> is_moderate(Z z) {
  const V size = abs(z.real) + abs(z.imag);
  return (size < kMostPart) & (size > 1 / kMostPart);
}
OPDOCK_LANEWISE Mask<double> is_exponent(Z z) { return (abs(z.real) < kMostExponent) & isfinite(z.imag); }
OPDOCK_LANEWISE Mask<double> is_short_exponent(Z z) { return is_exponent(z) & (abs(z.imag) < 0x1p20); }
OPDOCK_LANEWISE Mask<double> is_angle(Z z) { return is_exponent(times_i(z)); }
OPDOCK_LANEWISE Mask<double> avoids_minus_one(Z z) { return is_moderate(z + 1); }
OPDOCK_LANEWISE Mask<double> avoids_ones(Z z) { return is_moderate(z + 1) & is_moderate(z - 1); }
OPDOCK_LANEWISE Mask<double> avoids_imaginary_ones(Z z) { return avoids_ones(times_i(z)); }
OPDOCK_LANEWISE Mask<double> is_half_turns(Z z) { return is_moderate(z) & is_angle(scaled(z, 4)); }

[[gnu::noinline]] inline Z direction(V angle) { return {cos(angle), sin(angle)}; }

[[gnu::noinline]] inline Z square_root(Z z) {
  const V root = sqrt((abs(z.real) + sqrt(square_of_size(z))) * 0.5);
  const V other = abs(z.imag) / (root + root);
  return {where(z.real < 0, other, root), copysign(where(z.real < 0, root, other), z.imag)};
}

inline Z exponential(Z z) { return scaled(direction(z.imag), exp(z.real)); }

/// The angle is in two parts, as its rounding would grow with the imaginary part.
inline Z power_of_two(Z z) {
  const V angle = z.imag * std::numbers::ln2;
  const V rest = fma(z.imag, kLn2Rest, exact_fma(z.imag, std::numbers::ln2, -angle));
  const Z turn = direction(angle);
  const Z whole{fma(turn.imag, -rest, turn.real), where(z.imag == 0, z.imag, fma(turn.real, rest, turn.imag))};
  return scaled(whole, exp2(z.real));
}

inline Z exponential_less_one(Z z) {
  const Z turn = direction(z.imag);
  const V size = exp(z.real);
  const V half_sine = sin(z.imag * 0.5);
  const V near_zero = fma(expm1(z.real), turn.real, -2 * half_sine * half_sine);
  return {where(abs(z.real) < 1, near_zero, fma(size, turn.real, -1)), size * turn.imag};
}

[[gnu::noinline]] inline Z logarithm(Z z) {
  const V larger = at_least(abs(z.real), abs(z.imag));
  const V smaller = at_most(abs(z.real), abs(z.imag));
  const V near_one = log1p(fma(smaller, smaller, exact_fma(larger, larger, -1)));
  const V square = square_of_size(z);
  return {0.5 * where((square > 0.5) & (square < 2), near_one, log(square)), atan2(z.imag, z.real)};
}

inline Z binary_logarithm(Z z) { return scaled(logarithm(z), std::numbers::log2e); }
inline Z decimal_logarithm(Z z) { return scaled(logarithm(z), std::numbers::log10e); }

inline Z logarithm_of_one_plus(Z z) {
  const Z plain = logarithm({z.real + 1, z.imag});
  const V near_zero = 0.5 * log1p(fma(z.real, z.real, fma(z.imag, z.imag, z.real + z.real)));
  return {where(square_of_size(z) < 0.25, near_zero, plain.real), plain.imag};
}

inline Z hyperbolic_sine(Z z) {
  const Z turn = direction(z.imag);
  return {sinh(z.real) * turn.real, cosh(z.real) * turn.imag};
}

inline Z hyperbolic_cosine(Z z) {
  const Z turn = direction(z.imag);
  return {cosh(z.real) * turn.real, sinh(z.real) * turn.imag};
}

/// Divides products by a sum of two squares, with one rounding in all.
class SquaresDivider {
 public:
  OPDOCK_LANEWISE SquaresDivider(V a, V b) : sum_(a * a + b * b), inverse_(1 / sum_) {
    const V larger = at_least(abs(a), abs(b));
    const V smaller = at_most(abs(a), abs(b));
    rest_ = exact_fma(smaller, smaller, exact_fma(larger, larger, -sum_));
  }

  OPDOCK_LANEWISE V operator()(V a, V b) const {
    const V product = a * b;
    const V rough = product * inverse_;
    const V left = fma(-rough, rest_, exact_fma(-rough, sum_, product) + exact_fma(a, b, -product));
    return copysign(fma(left, inverse_, rough), rough);
  }

 private:
  V sum_;
  V inverse_;
  V rest_;  ///< what the sum lost to rounding
};

/// The cosh comes from the sinh, so that the error of that cancels in the quotient.
inline Z hyperbolic_tangent(Z z) {
  const Z turn = direction(z.imag);
  const V odd = sinh(z.real);
  const SquaresDivider divide(odd, turn.real);
  return {divide(odd, sqrt(fma(odd, odd, 1))), divide(turn.real, turn.imag)};
}

inline Z sine(Z z) { return over_i(hyperbolic_sine(times_i(z))); }
inline Z cosine(Z z) { return hyperbolic_cosine(times_i(z)); }
inline Z tangent(Z z) { return over_i(hyperbolic_tangent(times_i(z))); }

/// The real part is reduced exactly, before it meets pi.
inline Z cardinal_sine(Z z) {
  const V n = rint(z.real);
  const Z reduced = sine(scaled({z.real - n, z.imag}, std::numbers::pi));
  return where(rint(n * 0.5) * 2 == n, reduced, -reduced) / scaled(z, std::numbers::pi);
}

/// Where z = cos(t - ih), the square root of |z|^2 - 1 + 2i Im(z) is sinh(h) + i sin(t), and nothing in it cancels.
struct Arc {
  V height;    ///< h
  V opposite;  ///< Re(z) tan(t)

  explicit Arc(Z z) {
    const Z root = square_root({fma(z.imag, z.imag, exact_fma(z.real, z.real, -1)), z.imag + z.imag});
    height = copysign(asinh(root.real), z.imag);
    opposite = abs(root.imag) * sqrt(fma(root.real, root.real, 1));
  }
};

inline Z arcsine(Z z) {
  const Arc arc(z);
  return {atan2(z.real, arc.opposite), arc.height};
}

inline Z arccosine(Z z) {
  const Arc arc(z);
  return {atan2(arc.opposite, z.real), -arc.height};
}

inline Z area_sine(Z z) { return times_i(arcsine(over_i(z))); }

inline Z area_cosine(Z z) {
  const Z angle = arccosine(z);
  return {abs(angle.imag), copysign(angle.real, z.imag)};
}

inline Z area_tangent(Z z) {
  const V a = abs(z.real);
  const V y = z.imag;
  return {copysign(0.25 * log1p(4 * a / square_of_size({1 - a, y})), z.real),
          0.5 * atan2(y + y, fma(-y, y, exact_fma(-a, a, 1)))};
}

inline Z arctangent(Z z) { return over_i(area_tangent(times_i(z))); }

OPDOCK_LANEWISE Z lower_half(ComplexVec<float> z) {
  return {hn::PromoteLowerTo(V::Tag(), z.real.raw), hn::PromoteLowerTo(V::Tag(), z.imag.raw)};
}
OPDOCK_LANEWISE Z upper_half(ComplexVec<float> z) {
  return {hn::PromoteUpperTo(V::Tag(), z.real.raw), hn::PromoteUpperTo(V::Tag(), z.imag.raw)};
}

/// `function` of each half of the operands' lanes, rounded once.
template <class... Operands>
OPDOCK_LANEWISE ComplexVec<float> through_double(auto function, Operands... operands) {
  const Z low = function(lower_half(operands)...);
  const Z high = function(upper_half(operands)...);
  const auto join = [](V first, V second) -> Vec<float> {
    const hn::Half<TagOf<float>> half;
    return hn::Combine(TagOf<float>(), hn::DemoteTo(half, second.raw), hn::DemoteTo(half, first.raw));
  };
  return {join(low.real, high.real), join(low.imag, high.imag)};
}

/// `formula` of the `usual` lanes, and `exact` of the others.
OPDOCK_LANEWISE Z apply(Z (*formula)(Z), Mask<double> usual, auto exact, Z z) {
  if (all_lanes(usual)) [[likely]] {
    return formula(z);
  }
  return mend_lanes(usual, any_lane(usual) ? formula(where(usual, z, Z(0.5))) : z, exact, z);
}

}  // namespace complex_math

/// `is_usual` names the formula's domain.
#define OPDOCK_COMPLEX_FUNCTION(name, formula, is_usual)                                       \
  template <class T>                                                                           \
  [[gnu::noinline]] ComplexVec<T> name(ComplexVec<T> z) {                                      \
    static constexpr auto kExact = [](Lane<std::complex<double>> lane) { return name(lane); }; \
    const auto wide = [](complex_math::Z w) {                                                  \
      return complex_math::apply(complex_math::formula, complex_math::is_usual(w), kExact, w); \
    };                                                                                         \
    if constexpr (std::is_same_v<T, float>) {                                                  \
      return complex_math::through_double(wide, z);                                            \
    } else {                                                                                   \
      return wide(z);                                                                          \
    }                                                                                          \
  }
OPDOCK_COMPLEX_FUNCTION(sqrt, square_root, is_moderate)
OPDOCK_COMPLEX_FUNCTION(exp, exponential, is_exponent)
OPDOCK_COMPLEX_FUNCTION(exp2, power_of_two, is_short_exponent)
OPDOCK_COMPLEX_FUNCTION(expm1, exponential_less_one, is_exponent)
OPDOCK_COMPLEX_FUNCTION(log, logarithm, is_moderate)
OPDOCK_COMPLEX_FUNCTION(log2, binary_logarithm, is_moderate)
OPDOCK_COMPLEX_FUNCTION(log10, decimal_logarithm, is_moderate)
OPDOCK_COMPLEX_FUNCTION(log1p, logarithm_of_one_plus, avoids_minus_one)
OPDOCK_COMPLEX_FUNCTION(sin, sine, is_angle)
OPDOCK_COMPLEX_FUNCTION(cos, cosine, is_angle)
OPDOCK_COMPLEX_FUNCTION(tan, tangent, is_angle)
OPDOCK_COMPLEX_FUNCTION(sinc, cardinal_sine, is_half_turns)
OPDOCK_COMPLEX_FUNCTION(sinh, hyperbolic_sine, is_exponent)
OPDOCK_COMPLEX_FUNCTION(cosh, hyperbolic_cosine, is_exponent)
OPDOCK_COMPLEX_FUNCTION(tanh, hyperbolic_tangent, is_exponent)
OPDOCK_COMPLEX_FUNCTION(asin, arcsine, avoids_ones)
OPDOCK_COMPLEX_FUNCTION(acos, arccosine, avoids_ones)
OPDOCK_COMPLEX_FUNCTION(atan, arctangent, avoids_imaginary_ones)
OPDOCK_COMPLEX_FUNCTION(asinh, area_sine, avoids_imaginary_ones)
OPDOCK_COMPLEX_FUNCTION(acosh, area_cosine, avoids_ones)
OPDOCK_COMPLEX_FUNCTION(atanh, area_tangent, avoids_ones)
#undef OPDOCK_COMPLEX_FUNCTION

/// Only complex64 has the digits to spare for the vectors' logarithm.
template <class T>
[[gnu::noinline]] ComplexVec<T> pow(ComplexVec<T> x, ComplexVec<T> y) {
  const auto exact = [](auto base, auto exponent) { return pow(base, exponent); };
  if constexpr (std::is_same_v<T, float>) {
    using complex_math::Z;
    const auto principal = [](Z base, Z exponent) { return exp(exponent * log(base)); };
    const Mask<T> is_root = y == 0.5;
    const Mask<T> multiplies = (y.imag == 0) & (y.real == rint(y.real)) & (abs(y.real) <= kMostMultipliedPower);
    const Mask<T> usual = isfinite(x) & isfinite(y) & (x != 0) & ~multiplies;
    ComplexVec<T> power = any_lane(usual & ~is_root) ? complex_math::through_double(principal, x, y) : x;
    if (any_lane(is_root)) power = where(is_root, sqrt(x), power);
    return all_lanes(usual) ? power : mend_lanes(usual, power, exact, x, y);
  } else {
    return mend_lanes(first_lanes<T>(0), x, exact, x, y);
  }
}

}  // namespace opdock::formula::inline OPDOCK_ISA
