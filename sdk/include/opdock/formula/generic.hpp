// The primitives that are the same for every kind of lanes.
#pragma once

#include <opdock/formula/mixed.hpp>
#include <opdock/formula/traits.hpp>
#include <type_traits>

namespace opdock::formula {

template <Lanes V>
  requires(!ComplexLanes<V>)
OPDOCK_LANEWISE auto isinf(V x) {
  if constexpr (FloatLanes<V>) {
    return abs(x) == kInfinity<typename V::Element>;
  } else {
    return isnan(x);  // never
  }
}

template <Lanes V>
OPDOCK_LANEWISE auto isfinite(V x) {
  if constexpr (FloatLanes<V>) {
    return abs(x) < kInfinity<typename V::Element>;
  } else {
    return ~(isnan(x) | isinf(x));
  }
}

template <IntegerLanes V>
OPDOCK_LANEWISE V fmod(V dividend, V divisor) {
  return dividend - dividend / divisor * divisor;
}

/// If the exponent is 2 or 3 in all lanes, passes `use` a function of the base that gives what pow does.
template <Lanes V>
  requires(!FloatLanes<V>)
OPDOCK_LANEWISE void with_common_power(V exponent, auto use) {
  if (all_lanes(exponent == 2)) use([](V x) { return x * x; });
  if (all_lanes(exponent == 3)) use([](V x) { return x * x * x; });
}

/// By repeated squaring. A negative exponent gives the true power rounded towards zero, and zero for a zero base.
template <IntegerLanes V>
OPDOCK_LANEWISE V pow(V base, V exponent) {
  if constexpr (std::is_signed_v<typename V::Element>) {
    if (any_lane(exponent < 0)) [[unlikely]] {
      base = where((exponent < 0) & (abs(base) != 1), 0, base);
      exponent = where(exponent < 0, 2 - (exponent & 1), exponent);
    }
  }
  V power = where((exponent & 1) == 0, 1, base);
  while (any_lane(exponent > 1)) {
    exponent = exponent >> 1;
    base = base * base;
    power = where((exponent & 1) == 0, power, power * base);
  }
  return power;
}

}  // namespace opdock::formula
