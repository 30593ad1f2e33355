// The bins of `histc`, so that every device puts an element into the same one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/args/order.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/reductions.hpp>

namespace opdock {

/// An element from `low` to `high` belongs in the bin `position(element)`, rounded down, or else in the last one. `T`
/// is the type in which the input computes.
template <class T>
struct Bins {
  /// If the range is that of the elements, this waits for their device.
  explicit Bins(const args::histc& args) : count(static_cast<T>(args.bins)) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    double from = args.min;
    double to = args.max;
    if (from == to && args.input.numel() > 0) {
      from = item(amin(args.input)).template to<double>();
      to = item(amax(args.input)).template to<double>();
    }
    if (from == to) {
      from = std::min<double>(from - 1, std::nextafter(static_cast<T>(from), -kInfinity));
      to = std::max<double>(to + 1, std::nextafter(static_cast<T>(to), kInfinity));
    }
    low = static_cast<T>(from);
    high = static_cast<T>(to);
    if (!std::isfinite(low) || !std::isfinite(high)) {
      fail<ValueError>("the range of 'input', from ", from, " to ", to, ", is not finite; give 'min' and 'max'");
    }
    shrink = std::isfinite((high - low) * count) ? 1 : 0x1p-40;
    start = low * shrink;
    width = high * shrink - start;
  }

  /// Also takes a vector or a tensor of elements.
  template <class Elements>
  constexpr Elements position(const Elements& elements) const {
    return (elements * shrink - start) * count / width;
  }

  T count;
  T low;
  T high;
  T shrink;  ///< a power of two that keeps `position` from overflowing
  T start;
  T width;
};

/// Positions fit an int32.
inline constexpr std::int64_t kMostBins = std::int64_t{1} << 30;

}  // namespace opdock
