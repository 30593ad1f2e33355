// The normal distribution between two bounds, by inversion, so that each value takes one draw. See distributions.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <opdock/gpu/basics.hpp>
#include <opdock/sampling/distributions.hpp>

namespace opdock::sampling {

/// The normal hazard, density / tail, less `x` itself: Laplace's continued fraction, for `x` in T's tail.
template <class T, class V>
OPDOCK_LANEWISE V hazard_excess(const V& x) {
  constexpr int kDepth = formula::by_precision<T>(24, 32);
  V fraction = kDepth / x;
  OPDOCK_NO_UNROLL
  for (int term = kDepth - 1; term > 0; --term) fraction = term / (x + fraction);
  return fraction;
}

/// In [a, b] once it is rounded to `dtype`.
template <class T>
class TruncatedNormal {
 public:
  TruncatedNormal(double mean, double deviation, double a, double b, DType dtype) {
    const Bounds bounds = Bounds::closed(a, b, dtype);
    least_ = static_cast<T>(bounds.least);
    greatest_ = static_cast<T>(bounds.greatest);
    const double lower = (a - mean) / deviation;
    const double upper = (b - mean) / deviation;
    is_tail_ = lower >= kTail || upper <= -kTail;
    if (!is_tail_) {
      origin_ = static_cast<T>(mean);
      scale_ = static_cast<T>(deviation * std::numbers::sqrt2);
      start_ = static_cast<T>(std::erf(lower / std::numbers::sqrt2));
      share_ = static_cast<T>(std::erf(upper / std::numbers::sqrt2) - std::erf(lower / std::numbers::sqrt2));
    } else if (lower > 0) {
      aim_at_tail(a, deviation, lower, (b - a) / deviation);
    } else {
      aim_at_tail(b, -deviation, -upper, (b - a) / deviation);
    }
  }

  template <class Bits>
  OPDOCK_LANEWISE auto operator()(const Bits& bits) const {
    const auto part = unit<T>(bits) * share_;
    constexpr T kBelowOne = 1 - (std::numeric_limits<T>::epsilon() / 2);
    const auto distance = is_tail_ ? past_start(-log1p(-part)) : erfinv(within(part + start_, -kBelowOne, +kBelowOne));
    return within(distance * scale_ + origin_, least_, greatest_);
  }

 private:
  /// From this many deviations on, too few numbers lie between erf and 1.
  static constexpr double kTail = formula::by_precision<T>(2, 4);

  /// Values are measured from the nearer bound, and so keep their digits however far away the mean is.
  void aim_at_tail(double bound, double step, double start, double width) {
    start = std::min(start, 1e30);
    width = std::min(width, 100.0);
    const auto excess = hazard_excess<T>(start);
    const double growth = (width + hazard_excess<T>(start + width) - excess) / (start + excess);
    origin_ = static_cast<T>(bound);
    scale_ = static_cast<T>(step);
    start_ = static_cast<T>(start);
    excess_ = static_cast<T>(excess);
    share_ = static_cast<T>(-std::expm1((-width * (start + (width / 2))) - std::log1p(growth)));
  }

  /// How far past the start the tail has fallen by the factor exp(-decay): Newton's method, from the root of a
  /// parabola.
  template <class V>
  OPDOCK_LANEWISE V past_start(const V& decay) const {
    const T hazard = start_ + excess_;
    const V linear = decay / hazard;
    V distance = linear * 2 / (sqrt(linear * (2 * excess_) + 1) + 1);
    constexpr int kSteps = formula::by_precision<T>(2, 3);
    OPDOCK_NO_UNROLL
    for (int step = 0; step < kSteps; ++step) {
      const V rise = distance + (hazard_excess<T, V>(distance + start_) - excess_);
      const V reached = distance * (distance * 0.5 + start_) + log1p(rise / hazard);
      distance = distance - (reached - decay) / (rise + hazard);
    }
    return distance;
  }

  bool is_tail_;
  T origin_ = 0;
  T scale_ = 0;
  T start_ = 0;  ///< erf at the lower bound; in a tail, the deviations to the nearer one
  T share_ = 0;  ///< how far erf rises between the bounds; in a tail, the part of it that lies between them
  T excess_ = 0;
  T least_;
  T greatest_;
};

}  // namespace opdock::sampling
