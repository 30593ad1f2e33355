// What both ways of computing attention share: one head's matrices, and the steps of a softmax that is built up block
// by block of keys.
#pragma once

#include <cstdint>
#include <limits>
#include <numbers>
#include <opdock/families/attention.hpp>

#include "simd.hpp"
#include "tile_views.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The matrices of one head. A `mask` with no data is absent.
struct HeadTiles {
  OpdockTile query;
  OpdockTile key;
  OpdockTile value;
  OpdockTile mask;
  OpdockTile result;
};

template <class S>
inline constexpr S kHidden = -std::numeric_limits<S>::infinity();

/// The peak of no scores. As it is finite, hidden scores lie infinitely far below it.
template <class S>
inline constexpr S kNoPeak = std::numeric_limits<S>::lowest();

/// exp(x) for x <= 0, but 0 where that is near the subnormal numbers, which are slow.
template <class S>
OPDOCK_LANEWISE Vec<S> attention_weight(Vec<S> x) {
  namespace math = formula::math;
  constexpr S kRounder = math::kRounder<S> + math::kExponentBias<S>;
  const Vec<S> doublings = std::numbers::log2e;
  const Vec<S> rounded = fma(x, doublings, Vec<S>(kRounder));
  const Vec<S> fraction = math::polynomial<formula::coefficients::kExp2<S>>(fma(x, doublings, kRounder - rounded));
  const Vec<S> weight = fraction * math::from_bits<S>(math::to_bits(rounded) << math::kMantissaBits<S>);
  return hn::IfThenZeroElse((x < -math::kExpNormalLimit<S>).raw, weight.raw);
}

/// What a query's weighted values are multiplied by. One that sees no key gives zeros.
template <class S>
OPDOCK_LANEWISE Vec<S> share_of(Vec<S> total_weight) {
  return where(total_weight == 0, Vec<S>(0), 1 / total_weight);
}

/// Turns the converted elements of a mask into what is added to the scores. False if they hide every key.
template <class S>
bool make_additive(S* mask, std::int64_t count, bool is_bool) {
  Mask<S> hidden = first_lanes<S>(Vec<S>::kLanes);
  map_row(mask, count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
    Vec<S> terms = load(mask + index, left...);
    if (is_bool) terms = where(terms == 0, Vec<S>(kHidden<S>), Vec<S>(0));
    hidden = hidden & ((terms == kHidden<S>) | ~first_lanes<S>(std::min<std::int64_t>({Vec<S>::kLanes, left...})));
    return terms;
  });
  return !all_lanes(hidden);
}

template <class S>
void scale_all(S* numbers, std::int64_t count, Vec<S> factor) {
  map_row(numbers, count,
          [=](std::int64_t index, auto... left) OPDOCK_INLINED { return load(numbers + index, left...) * factor; });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
