// The real functions of a Lane for which a GPU's own math library is too inexact or too slow.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <numbers>
#include <opdock/formula/coefficients.hpp>
#include <opdock/formula/lane.hpp>

namespace opdock::formula {

/// Device code cannot read an array of the host's, so each coefficient becomes a constant.
template <const auto& Coefficients, std::size_t Index>
inline constexpr auto kCoefficient = Coefficients[Index];
template <const auto& Coefficients>
inline constexpr std::size_t kLastPower = Coefficients.size() - 1;

template <const auto& Coefficients, std::size_t Index = 0, class T>
OPDOCK_LANEWISE T polynomial(T x) {
  constexpr T kOwn = kCoefficient<Coefficients, Index>;
  if constexpr (Index == kLastPower<Coefficients>) {
    return kOwn;
  } else {
    return std::fma(polynomial<Coefficients, Index + 1>(x), x, kOwn);
  }
}

/// CUDA's may be off by 5 ulp. This is exp(-a^2) times a slowly varying factor, which makes up for the rounding of the
/// square.
OPDOCK_LANEWISE Lane<double> erfc(Lane<double> x) {
  const double a = std::abs(x.raw) > 27.4 ? 27.4 : std::abs(x.raw);
  const double gaussian = std::exp(-a * a);
  const double lost = std::fma(a, a, -a * a);
  const double u = a / (a + 3);
  const double excess = u * polynomial<coefficients::kErfc<double>>(u - 0.5);
  const double upper_tail = std::fma(excess - std::fma(lost, excess, lost), gaussian, gaussian) / std::fma(a, 2.0, 1.0);
  return x.raw < 0 ? 2 - upper_tail : upper_tail;
}

template <class T>
OPDOCK_LANEWISE T fitted_erfinv(T x) {
  const T w = -std::log(std::fma(-x, x, T{1}));
  if (!(w > 5)) return x * polynomial<coefficients::kErfinv<T>>(w - 2);
  constexpr T kCentre = by_precision<T>(3, 4);
  return x * (std::isinf(w) ? w : polynomial<coefficients::kErfinvTail<T>>(std::sqrt(w) - kCentre));
}
OPDOCK_LANEWISE Lane<float> erfinv(Lane<float> x) { return fitted_erfinv(x.raw); }
OPDOCK_LANEWISE Lane<double> erfinv(Lane<double> x) { return fitted_erfinv(x.raw); }

/// To within two eps absolute: quicker than erfc, which is accurate relative to its tail.
template <std::floating_point T>
OPDOCK_LANEWISE Lane<T> normal_cdf(const Lane<T>& x) {
  return fma(erf(x * (1 / std::numbers::sqrt2)), 0.5, 0.5);
}

/// The common powers cost no more than their memory traffic.
template <class T>
OPDOCK_LANEWISE T real_power(T base, T exponent) {
  if (exponent == 2 || exponent == 3) return base * base * (exponent == 2 ? 1 : base);
  if (std::abs(exponent) == T{0.5} && base > 0) return exponent > 0 ? std::sqrt(base) : 1 / std::sqrt(base);
  return exponent == -1 ? 1 / base : std::pow(base, exponent);
}
OPDOCK_LANEWISE Lane<float> pow(Lane<float> base, Lane<float> exponent) { return real_power(base.raw, exponent.raw); }
OPDOCK_LANEWISE Lane<double> pow(Lane<double> base, Lane<double> exponent) {
  return real_power(base.raw, exponent.raw);
}

/// For a whole `exponent` that is not negative. The product is kept in two parts, and so rounded once.
template <std::floating_point T>
OPDOCK_LANEWISE Lane<T> power_of_ten(const Lane<T>& /*like*/, double exponent) {
  if (exponent > 308) return kInfinity<T>;
  double high = 1;
  double low = 0;
  for (auto left = static_cast<int>(exponent); left > 0; left -= left >= 22 ? 22 : 1) {
    const double factor = left >= 22 ? 1e22 : 10;
    low = std::fma(low, factor, std::fma(high, factor, -(high * factor)));
    high *= factor;
  }
  return high + low;
}

}  // namespace opdock::formula
