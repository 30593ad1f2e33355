// What each elementwise op should give, in long double over the C library. It shares no code with the kernels.
#pragma once

#include <cmath>
#include <map>
#include <numbers>
#include <string_view>

namespace opdock::testing {

using Wide = long double;

/// One element of each operand, in order.
struct Point {
  Wide x, y, z;
  /// Rounds to the dtype under test, for the ops that are defined by such a rounding.
  Wide (*rounded)(Wide);
  /// That dtype's largest finite value.
  Wide highest;
};

namespace reference {

inline constexpr Wide kPi = std::numbers::pi_v<Wide>;

inline Wide sinc(const Point& p) {
  if (p.x == 0) return 1;
  const Wide whole = std::rint(p.x);
  return (std::fmod(whole, 2.0L) == 0 ? 1 : -1) * std::sin(kPi * (p.x - whole)) / (kPi * p.x) + 0;
}

/// By bisection, on erfc where erf is too near 1 to tell arguments apart.
inline Wide erfinv(const Point& p) {
  const Wide a = std::abs(p.x);
  if (!(a < 1)) return a == 1 ? p.x * HUGE_VALL : NAN;
  Wide low = 0.88L * a;
  Wide high = 6 * a;
  for (int step = 0; step < 66; ++step) {
    const Wide middle = (low + high) / 2;
    const bool too_low = a < 0.5 ? std::erf(middle) < a : std::erfc(middle) > 1 - a;
    (too_low ? low : high) = middle;
  }
  return std::copysign(low, p.x);
}

inline Wide remainder(const Point& p) {
  const Wide rest = std::fmod(p.x, p.y);
  return rest != 0 && (rest < 0) != (p.y < 0) ? rest + p.y : rest;
}

inline Wide floor_divide(const Point& p) {
  if (p.y == 0) return p.x / p.y;
  const Wide rest = std::fmod(p.x, p.y);
  const Wide truncated = std::rint((p.x - rest) / p.y);
  return std::copysign(rest != 0 && (rest < 0) != (p.y < 0) ? truncated - 1 : truncated, p.x / p.y);
}

inline Wide maximum(Wide a, Wide b) { return a < b || std::isnan(b) ? b : a; }
inline Wide minimum(Wide a, Wide b) { return b < a || std::isnan(b) ? b : a; }

inline Wide logaddexp(const Point& p) {
  return maximum(p.x, p.y) + std::log1p(p.x == p.y ? 1 : std::exp(-std::abs(p.x - p.y)));
}

/// The step from the nearer end overflows if the dtype cannot hold it.
inline Wide lerp(const Point& p) {
  const bool near_start = p.z < 0.5;
  const Wide weight = near_start ? p.z : p.z - 1;
  const Wide rounded_step = p.rounded(p.rounded(weight) * p.rounded(p.y - p.x));
  return (near_start ? p.x : p.y) + (std::isfinite(rounded_step) ? weight * (p.y - p.x) : rounded_step);
}

inline Wide isclose(const Point& p) {
  const Wide distance = p.rounded(std::abs(p.x - p.y));
  const Wide allowed = p.rounded(p.rounded(1e-8) + p.rounded(p.rounded(1e-5) * std::abs(p.y)));
  return p.x == p.y || (std::isfinite(distance) && distance <= allowed) ? 1 : 0;
}

inline Wide gelu_tanh(const Point& p) {
  return p.x / 2 * (1 + std::tanh(std::sqrt(2 / kPi) * (p.x + 0.044715L * p.x * p.x * p.x)));
}

inline Wide softplus(Wide x) { return maximum(x, 0) + std::log1p(std::exp(-std::abs(x))); }
inline Wide hardsigmoid(Wide x) { return minimum(maximum(x + 3, 0), 6) / 6; }

}  // namespace reference

using Reference = Wide (*)(const Point&);

/// By the op's name, followed by ":" and the choice if it has one. Other arguments are at their defaults.
inline const std::map<std::string_view, Reference>& references() {
#define FORMULA(name, ...)                                              \
  {                                                                     \
    name, [](const Point& p) { return static_cast<Wide>(__VA_ARGS__); } \
  }
#define UNARY(name) FORMULA(#name, std::name(p.x))
#define BINARY(name) FORMULA(#name, std::name(p.x, p.y))
  // clang-format off
  static const std::map<std::string_view, Reference> kReferences{
      UNARY(abs), UNARY(sqrt), UNARY(floor), UNARY(ceil), UNARY(trunc), UNARY(isfinite), UNARY(isnan), UNARY(isinf),
      UNARY(exp), UNARY(exp2), UNARY(expm1), UNARY(log), UNARY(log2), UNARY(log10), UNARY(log1p),
      UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan),
      UNARY(sinh), UNARY(cosh), UNARY(tanh), UNARY(asinh), UNARY(acosh), UNARY(atanh), UNARY(erf), UNARY(erfc),
      BINARY(pow), BINARY(fmod), BINARY(atan2),
      // clang-format on
      FORMULA("neg", -p.x),
      FORMULA("sign", (p.x > 0) - (p.x < 0)),
      FORMULA("reciprocal", 1 / p.x),
      FORMULA("square", p.x * p.x),
      FORMULA("rsqrt", 1 / std::sqrt(p.x)),
      FORMULA("sigmoid", 1 / (1 + std::exp(-p.x))),
      FORMULA("round", std::rint(p.x)),
      FORMULA("nan_to_num", std::isnan(p.x) ? 0 : std::fmin(std::fmax(p.x, -p.highest), p.highest)),
      FORMULA("logical_not", p.x == 0),
      FORMULA("add", p.x + p.y),
      FORMULA("sub", p.x - p.y),
      FORMULA("mul", p.x * p.y),
      FORMULA("div", p.x / p.y),
      FORMULA("div.rounded:trunc", std::trunc(p.rounded(p.x / p.y))),
      FORMULA("maximum", reference::maximum(p.x, p.y)),
      FORMULA("minimum", reference::minimum(p.x, p.y)),
      FORMULA("clamp", reference::minimum(reference::maximum(p.x, p.y), p.z)),
      FORMULA("where", p.x > 0 ? p.y : p.z),
      FORMULA("xlogy", p.x == 0 && !std::isnan(p.y) ? 0 : p.x * std::log(p.y)),
      FORMULA("eq", p.x == p.y),
      FORMULA("ne", p.x != p.y),
      FORMULA("lt", p.x < p.y),
      FORMULA("le", p.x <= p.y),
      FORMULA("gt", p.x > p.y),
      FORMULA("ge", p.x >= p.y),
      FORMULA("logical_and", p.x != 0 && p.y != 0),
      FORMULA("logical_or", p.x != 0 || p.y != 0),
      FORMULA("logical_xor", (p.x != 0) != (p.y != 0)),
      FORMULA("relu", reference::maximum(p.x, 0)),
      FORMULA("gelu:none", p.x / 2 * std::erfc(-p.x / std::numbers::sqrt2_v<Wide>)),
      FORMULA("elu", p.x < 0 ? std::expm1(p.x) : p.x),
      FORMULA("selu", 1.0507009873554804934L * (p.x < 0 ? 1.6732632423543772848L * std::expm1(p.x) : p.x)),
      FORMULA("silu", p.x / (1 + std::exp(-p.x))),
      FORMULA("mish", p.x * std::tanh(reference::softplus(p.x))),
      FORMULA("softplus", p.x > 20 ? p.x : reference::softplus(p.x)),
      FORMULA("softsign", p.x / (1 + std::abs(p.x))),
      FORMULA("logsigmoid", reference::minimum(p.x, 0) - reference::softplus(-std::abs(p.x))),
      FORMULA("hardsigmoid", reference::hardsigmoid(p.x)),
      FORMULA("hardswish", p.x * reference::hardsigmoid(p.x)),
      {"gelu:tanh", reference::gelu_tanh},
      {"sinc", reference::sinc},
      {"erfinv", reference::erfinv},
      {"remainder", reference::remainder},
      {"floor_divide", reference::floor_divide},
      {"div.rounded:floor", reference::floor_divide},
      {"logaddexp", reference::logaddexp},
      {"lerp", reference::lerp},
      {"isclose", reference::isclose},
  };
#undef BINARY
#undef UNARY
#undef FORMULA
  return kReferences;
}

}  // namespace opdock::testing
