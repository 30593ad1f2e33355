// The normal distribution between two bounds, by inversion, so that each value takes one draw. See distributions.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <opdock/gpu/basics.hpp>
#include <opdock/sampling/distributions.hpp>
#include <utility>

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
    const double width = (b - a) / deviation;
    const bool descends = upper <= -kTail;
    const double start = descends ? -upper : lower;
    if (width * std::max(std::abs(start), kTail) <= kNarrow) {
      aim_at_narrow(descends ? b : a, descends ? a - b : b - a, start, width);
    } else if (start >= kTail) {
      aim_at_tail(descends ? b : a, descends ? -deviation : deviation, start, width);
    } else {
      origin_ = static_cast<T>(mean);
      scale_ = static_cast<T>(deviation * std::numbers::sqrt2);
      start_ = static_cast<T>(std::erf(lower / std::numbers::sqrt2));
      share_ = static_cast<T>(std::erf(upper / std::numbers::sqrt2) - std::erf(lower / std::numbers::sqrt2));
    }
  }

  template <class Bits>
  OPDOCK_LANEWISE auto operator()(const Bits& bits) const {
    return within(distance_at(unit<T>(bits) * share_) * scale_ + origin_, least_, greatest_);
  }

 private:
  enum class Interval : std::uint8_t { central, tail, narrow };

  /// From this many deviations on, too few numbers lie between erf and 1.
  static constexpr double kTail = formula::by_precision<T>(2, 4);
  /// Where the log of the density changes by no more than this, kTerms of the inverse's series give every digit.
  static constexpr double kNarrow = formula::by_precision<T>(0x1p-4, 0x1p-9);
  static constexpr int kTerms = 6;

  /// From the origin, in units of the scale.
  template <class V>
  OPDOCK_LANEWISE V distance_at(const V& part) const {
    if (interval_ == Interval::tail) return past_start<V>(-log1p(-part));
    if (interval_ == Interval::narrow) {
      V sum = part * series_[kTerms - 1];
      OPDOCK_UNROLL
      for (int term = kTerms - 2; term >= 0; --term) sum = (sum + series_[term]) * part;
      return sum;
    }
    constexpr T kBelowOne = 1 - (std::numeric_limits<T>::epsilon() / 2);
    return erfinv(within(part + start_, -kBelowOne, +kBelowOne));
  }

  /// Values are measured from one bound in lengths of the interval, and so keep their digits however short that is.
  void aim_at_narrow(double bound, double length, double start, double width) {
    // The mean density relative to that at the start, by the recurrence of Hermite's polynomials.
    double mean = 0;
    double term = 1;
    double before = 0;
    for (int order = 1; order <= 2 * kTerms; ++order) {
      mean += term;
      const double next = -width * ((start * term) + ((order - 1.0) / order * width * before)) / (order + 1);
      before = std::exchange(term, next);
    }
    const double tilt = start * width * mean;
    const double tilt2 = tilt * tilt;
    const double bend = width * mean * width * mean;
    const std::array<double, kTerms> series{
        1,
        tilt / 2,
        (bend + (2 * tilt2)) / 6,
        tilt * ((7 * bend) + (6 * tilt2)) / 24,
        ((7 * bend * bend) + (46 * bend * tilt2) + (24 * tilt2 * tilt2)) / 120,
        tilt * ((127 * bend * bend) + (326 * bend * tilt2) + (120 * tilt2 * tilt2)) / 720};
    for (int index = 0; index < kTerms; ++index) series_[index] = static_cast<T>(series[index] * mean);
    interval_ = Interval::narrow;
    origin_ = static_cast<T>(bound);
    scale_ = static_cast<T>(length);
    share_ = 1;
  }

  /// Values are measured from the nearer bound, and so keep their digits however far away the mean is.
  void aim_at_tail(double bound, double step, double start, double width) {
    start = std::min(start, 1e30);
    width = std::min(width, 100.0);
    const auto excess = hazard_excess<T>(start);
    const double growth = (width + hazard_excess<T>(start + width) - excess) / (start + excess);
    interval_ = Interval::tail;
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

  Interval interval_ = Interval::central;
  T origin_ = 0;
  T scale_ = 0;
  T start_ = 0;  ///< erf at the lower bound; in a tail, the deviations to the nearer one
  T share_ = 0;  ///< how far erf rises between the bounds; in a tail, the part of it that lies between them
  T excess_ = 0;
  T series_[kTerms] = {};  ///< in a narrow interval, the coefficients from the first power on
  T least_;
  T greatest_;
};

}  // namespace opdock::sampling
