// From a coordinate of `grid_sample` to the positions that it blends, for the rules and the kernels of any device.
#pragma once

#include <cmath>
#include <cstdint>
#include <opdock/args/resampling.hpp>
#include <opdock/families/resampling.hpp>

namespace opdock::grid {

// What vectors and tensors have by these names, for one number.
OPDOCK_ANYWHERE double where(bool condition, double a, double b) { return condition ? a : b; }
OPDOCK_ANYWHERE double floor(double x) { return std::floor(x); }
OPDOCK_ANYWHERE double abs(double x) { return std::fabs(x); }

/// One spatial dimension of the input. V is a double, a vector of them or a float64 tensor: in single precision, a
/// position in a long dimension would keep few bits of its fraction.
class Axis {
 public:
  using Padding = args::grid_sample::PaddingMode;

  Axis() = default;
  /// For the coordinate with this number, where 0 is that of the last dimension.
  Axis(const args::grid_sample& args, int coordinate)
      : last_(static_cast<double>(args.input.size(-1 - coordinate) - 1)), padding_(args.padding_mode) {
    const bool aligned = args.align_corners.value_or(false);
    span_ = aligned ? last_ : last_ + 1;
    start_ = aligned ? 0 : -0.5;
    per_period_ = span_ > 0 ? 0.5 / span_ : 0;
  }

  /// Calls `visit(tap, position, inside, weight)` for each of the `Count` taps: 1, 2 or 4 by the mode. Whatever the
  /// coordinate, a position is a whole number, and is in the dimension where `inside`. Other taps read zero.
  template <int Count, class V, class Visit>
  OPDOCK_ANYWHERE void for_each_tap(const V& coordinate, Visit visit) const {
    const V number = where(coordinate == coordinate, coordinate, -1.0);  // NOLINT(misc-redundant-expression)
    const V at = ((within(number, -kFarthest, kFarthest) + 1.0) * (span_ / 2)) + start_;
    const auto add = [&](int tap, const V& position, const V& weight) {
      visit(tap, position, (position >= 0.0) & (position <= last_), weight);
    };
    if constexpr (Count == 1) {
      const V nearest = (padded(at) + kRounder) - kRounder;
      add(0, nearest, (nearest * 0.0) + 1.0);
    } else {
      // A cubic's taps are padded one by one.
      const V centre = Count == 2 ? padded(at) : at;
      const V below = floor(centre);
      const V fraction = centre - below;
      const V rest = 1.0 - fraction;
      if constexpr (Count == 2) {
        add(0, below, rest);
        add(1, below + 1.0, fraction);
      } else {
        add(0, padded(below - 1.0), far_cubic<V>(fraction + 1.0, kSlope));
        add(1, padded(below), near_cubic(fraction, kSlope));
        add(2, padded(below + 1.0), near_cubic(rest, kSlope));
        add(3, padded(below + 2.0), far_cubic<V>(rest + 1.0, kSlope));
      }
    }
  }

 private:
  /// A whole number of the periods of a reflection.
  static constexpr double kFarthest = 0x1p30;
  /// Adding this leaves no bits for a fraction, and ties go to even. What is too large for that is far outside anyway.
  static constexpr double kRounder = 0x1.8p52;
  static constexpr double kSlope = -0.75;

  template <class V>
  OPDOCK_ANYWHERE static V within(const V& x, double lowest, double highest) {
    if constexpr (requires { at_least(x, lowest); }) {
      return at_most(at_least(x, lowest), highest);
    } else {
      return where(x < lowest, lowest, where(x > highest, highest, x));
    }
  }

  template <class V>
  OPDOCK_ANYWHERE V padded(const V& at) const {
    if (padding_ == Padding::zeros) return at;
    if (padding_ == Padding::border) return within(at, 0, last_);
    const V shifted = at - start_;
    return within<V>(abs(shifted - (floor((shifted * per_period_) + 0.5) * (2 * span_))) + start_, 0, last_);
  }

  double last_;
  double start_;  ///< the position of the coordinate -1
  double span_;   ///< from there to that of 1
  double per_period_;
  Padding padding_;
};

/// Calls `visit.template operator()<Rank, Count>()` with the call's spatial dimensions, and its taps in each.
template <class Visit>
void visit_form(const args::grid_sample& args, Visit visit) {
  using Mode = args::grid_sample::Mode;
  if (args.mode == Mode::bicubic) return visit.template operator()<2, 4>();
  const bool is_flat = args.input.ndim() == 4;
  if (args.mode == Mode::nearest)
    return is_flat ? visit.template operator()<2, 1>() : visit.template operator()<3, 1>();
  return is_flat ? visit.template operator()<2, 2>() : visit.template operator()<3, 2>();
}

}  // namespace opdock::grid
