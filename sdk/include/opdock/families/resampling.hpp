// Where each element of `interpolate`'s result comes from, for the rules and the kernels of any device.
#pragma once

#include <cmath>
#include <cstdint>
#include <opdock/args/resampling.hpp>
#include <opdock/gpu/basics.hpp>
#include <type_traits>

namespace opdock {

/// Keys' cubic at a distance of up to 1, and from 1 to 2. `slope` is its derivative at 1.
template <class V>
OPDOCK_ANYWHERE V near_cubic(const V& distance, double slope) {
  return (((distance * (slope + 2)) - (slope + 3)) * distance * distance) + 1.0;
}
template <class V>
OPDOCK_ANYWHERE V far_cubic(const V& distance, double slope) {
  return (((((distance * slope) - (5 * slope)) * distance) + (8 * slope)) * distance) - (4 * slope);
}

/// The neighbouring positions of the input that one position of the result blends.
struct Taps {
  std::int64_t first;
  std::int64_t count;
};

/// The weights that blend elements of T. Those for uint8 are fixed-point numbers, so that every device rounds alike.
template <class T>
using TapWeight = std::conditional_t<std::is_same_v<T, std::uint8_t>, std::int32_t, T>;

/// One dimension, of `size` positions in the input and `count` in the result.
struct ResampledAxis {
  using Mode = args::interpolate::Mode;

  /// The position of the input for the two nearest modes.
  OPDOCK_ANYWHERE std::int64_t source(std::int64_t position) const {
    const double centre = static_cast<double>(position) + (mode == Mode::nearest ? 0 : 0.5);
    // Ties fall as in PyTorch's float32 wherever that can count the positions.
    const bool is_short = (size | count) < (1 << 23);
    const double at = is_short ? static_cast<float>(centre) * short_step : centre * step;
    return lesser(static_cast<std::int64_t>(at), size - 1);
  }

  /// No position has more.
  OPDOCK_ANYWHERE std::int64_t most_taps() const {
    return lesser(antialias ? (2 * static_cast<std::int64_t>(std::ceil(reach()))) + 1 : 2 * radius(), size);
  }

  /// For the other modes. Also writes the taps' weights.
  template <class Weight>
  OPDOCK_ANYWHERE Taps taps(std::int64_t position, Weight* weights) const {
    return visit_taps(position, [&](std::int64_t tap, double weight) {
      if constexpr (std::is_integral_v<Weight>) weight = (weight * (1 << fraction_bits)) + (weight < 0 ? -0.5 : 0.5);
      weights[tap] = static_cast<Weight>(weight);
    });
  }

  /// Gives fixed-point weights as many fraction bits, up to 22, as leave the largest within an int16.
  void choose_fraction_bits() {
    double largest = 0;
    for (std::int64_t position = 0; position < count; ++position) {
      visit_taps(position, [&](std::int64_t, double weight) { largest = weight > largest ? weight : largest; });
    }
    fraction_bits = 1;
    while (fraction_bits < 22 && (largest * (2 << fraction_bits)) + 0.5 < 32768) ++fraction_bits;
  }

  std::int64_t size;
  std::int64_t count;
  double step;  ///< how far the input moves on from one position of the result to the next
  float short_step;
  Mode mode;
  bool align_corners;
  bool antialias;
  int fraction_bits;

 private:
  OPDOCK_ANYWHERE static std::int64_t lesser(std::int64_t a, std::int64_t b) { return a < b ? a : b; }
  OPDOCK_ANYWHERE std::int64_t inside(std::int64_t position) const {
    return position < 0 ? 0 : lesser(position, size - 1);
  }
  OPDOCK_ANYWHERE std::int64_t radius() const { return mode == Mode::bicubic ? 2 : 1; }
  OPDOCK_ANYWHERE double stretch() const { return step > 1 ? step : 1; }
  OPDOCK_ANYWHERE double reach() const { return static_cast<double>(radius()) * stretch(); }

  OPDOCK_ANYWHERE double filter(double offset) const {
    const double distance = offset < 0 ? -offset : offset;
    if (mode != Mode::bicubic) return distance < 1 ? 1 - distance : 0;
    const double slope = antialias ? -0.5 : -0.75;
    if (distance < 1) return near_cubic(distance, slope);
    return distance < 2 ? far_cubic(distance, slope) : 0;
  }

  template <class Visit>
  OPDOCK_ANYWHERE Taps visit_taps(std::int64_t position, Visit visit) const {
    const double centre = step * (static_cast<double>(position) + 0.5);
    if (antialias) return visit_stretched(centre, visit);
    const double at = align_corners ? step * static_cast<double>(position) : centre - 0.5;
    return visit_neighbours(mode != Mode::bicubic && at < 0 ? 0 : at, visit);
  }

  /// A neighbour past an end adds its weight to that end's. `at` is above -1.
  template <class Visit>
  OPDOCK_ANYWHERE Taps visit_neighbours(double at, Visit visit) const {
    const std::int64_t below = at < 0 ? -1 : static_cast<std::int64_t>(at);
    const double fraction = at - static_cast<double>(below);
    if (mode != Mode::bicubic && below + 1 < size) {  // The usual case, which a long signal meets at every position.
      const double rest = 1 - fraction;
      visit(0, rest);
      visit(1, 1 - rest);
      return {below, 2};
    }
    const std::int64_t first = inside(below + 1 - radius());
    double weight = 0;
    for (std::int64_t offset = 1 - radius(); offset <= radius(); ++offset) {
      weight += filter(static_cast<double>(offset) - fraction);
      if (offset < radius() && inside(below + offset) == inside(below + offset + 1)) continue;
      visit(inside(below + offset) - first, weight);
      weight = 0;
    }
    return {first, inside(below + radius()) + 1 - first};
  }

  /// The filter widens with the step, is cut off at the ends, and is scaled to sum to 1.
  template <class Visit>
  OPDOCK_ANYWHERE Taps visit_stretched(double centre, Visit visit) const {
    const std::int64_t first = inside(static_cast<std::int64_t>(std::floor(centre - reach() + 0.5)));
    const std::int64_t last = inside(static_cast<std::int64_t>(std::floor(centre + reach() + 0.5)) - 1);
    const Taps found{first, lesser(last + 1 - first, most_taps())};
    const double shrink = 1 / stretch();
    const auto unscaled = [&](std::int64_t tap) {
      return filter((static_cast<double>(first + tap) - centre + 0.5) * shrink);
    };
    double total = 0;
    for (std::int64_t tap = 0; tap < found.count; ++tap) total += unscaled(tap);
    for (std::int64_t tap = 0; tap < found.count; ++tap) visit(tap, total != 0 ? unscaled(tap) / total : 0);
    return found;
  }
};

inline bool is_nearest(ResampledAxis::Mode mode) {
  return mode == ResampledAxis::Mode::nearest || mode == ResampledAxis::Mode::nearest_exact;
}

/// Of a list that has a number for each spatial dimension, or one for all.
template <class List>
auto spatial_item(const List& list, int dim) {
  return list[list.size() == 1 ? 0 : dim - 2];
}

/// `count` is the result's size in the spatial dimension `dim`.
inline ResampledAxis resampled_axis(const args::interpolate& args, int dim, std::int64_t count) {
  const std::int64_t size = args.input.shape()[dim];
  const bool aligned = args.align_corners.value_or(false);
  ResampledAxis axis{size, count, 0, 0, args.mode, aligned, args.antialias, 0};
  if (aligned) {
    axis.step = count > 1 ? static_cast<double>(size - 1) / static_cast<double>(count - 1) : 0;
  } else if (args.scale_factor && !args.recompute_scale_factor.value_or(false)) {
    axis.step = 1 / spatial_item(*args.scale_factor, dim);
  } else {
    axis.step = static_cast<double>(size) / static_cast<double>(count);
  }
  axis.short_step = static_cast<float>(axis.step);
  if (args.input.dtype() == DType::uint8 && !is_nearest(args.mode)) axis.choose_fraction_bits();
  return axis;
}

/// Those that are not simply kept. As in PyTorch, the nearest modes and plain bicubic floats follow a factor that
/// leaves the size as it is.
inline DimSet resampled_dims(const args::interpolate& args, IntSpan shape) {
  const bool is_plain_cubic =
      args.mode == ResampledAxis::Mode::bicubic && !args.antialias && args.input.dtype() != DType::uint8;
  const bool follows_factor = args.scale_factor && (is_plain_cubic || is_nearest(args.mode));
  DimSet dims = 0;
  for (int dim = 2; dim < shape.rank(); ++dim) {
    const bool moves = follows_factor && shape[dim] > 1 && resampled_axis(args, dim, shape[dim]).step != 1;
    if (moves || shape[dim] != args.input.shape()[dim]) dims |= DimSet{1} << dim;
  }
  return dims;
}

}  // namespace opdock
