// Divides the range of some keys into numbered cells, such that a larger key is never in an earlier cell.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "order/keys.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

template <class Key>
struct Range {
  /// `count` is at least a vector.
  static Range of(const Key* keys, std::int64_t count) {
    constexpr std::int64_t kLanes = Vec<Key>::kLanes;
    // Two of each hide the latency of the comparisons of 64 bits.
    Vec<Key> low = load(keys + count - kLanes);
    Vec<Key> high = low;
    Vec<Key> other_low = load(keys + std::max<std::int64_t>(count - 2 * kLanes, 0));
    Vec<Key> other_high = other_low;
    for (std::int64_t index = 0; index + 2 * kLanes < count; index += 2 * kLanes) {
      low = at_most(low, load(keys + index));
      high = at_least(high, load(keys + index));
      other_low = at_most(other_low, load(keys + index + kLanes));
      other_high = at_least(other_high, load(keys + index + kLanes));
    }
    return {hn::ReduceMin(TagOf<Key>(), at_most(low, other_low).raw),
            hn::ReduceMax(TagOf<Key>(), at_least(high, other_high).raw)};
  }

  void include(Range other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
  std::uint64_t span() const { return static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low); }

  Key low = std::numeric_limits<Key>::max();
  Key high = std::numeric_limits<Key>::min();
};

/// Cells are equal parts of the range on one of three scales. That of the keys is linear for integers, and logarithmic
/// for floats.
template <class Key>
class Cells {
 public:
  using Tag = hn::Rebind<std::int32_t, TagOf<Key>>;
  static constexpr int kMostBits = std::numeric_limits<float>::digits;
  static constexpr std::int64_t kSamples = 8;

  /// There are at most `most` <= 2^kMostBits cells. The scale is one on which the kSamples keys that are `spacing`
  /// apart do not crowd together. `floats` is `Row::has_full_floats`.
  Cells(Range<Key> range, std::int64_t most, const Key* samples, std::int64_t spacing, bool floats)
      : low_(range.low), exact_(range.span() < static_cast<std::uint64_t>(most)), count_(most) {
    // Samples that equal the start of a scale are not counted: no scale would part them.
    const auto crowd = [&](auto distance_of, std::uint64_t near) {
      int crowded = 0;
      for (std::int64_t sample = 0; sample < kSamples; ++sample) {
        crowded += distance_of(samples[sample * spacing]) - 1 < near;
      }
      return crowded >= kSamples / 2;
    };
    if (floats && !exact_) {
      constexpr Key kBinade = Key{1} << (std::numeric_limits<Real>::digits - 1);
      const Key small = std::max<Key>(std::max(std::abs(range.low), std::abs(range.high)) - 6 * kBinade, 0);
      per_value_ = static_cast<Real>(most) / first_lane(value_of(range.high) - value_of(range.low));
      const auto magnitude = [](Key key) { return static_cast<std::uint64_t>(std::abs(key)); };
      if (std::isnormal(per_value_) && !crowd(magnitude, small)) {
        scale_ = Scale::values;
        return;
      }
    }
    std::uint64_t span = range.span();
    if (!exact_ && crowd([&](Key key) { return Range<Key>{low_, key}.span(); }, span / 64)) {
      scale_ = Scale::logarithm_of_distance;
      span = first_lane(logarithm_of(Vec<Key>(range.high) - low_));
    }
    shift_ = std::max(std::bit_width(span) - kMostBits, 0);
    const auto steps = static_cast<std::int64_t>(span >> shift_) + 1;
    count_ = std::min(most, steps);
    per_step_ = static_cast<float>(count_) / static_cast<float>(steps);
  }

  std::int64_t count() const { return count_; }
  /// Whether cell `n` holds the key `low + n` alone.
  bool is_exact() const { return exact_; }

  /// Calls `take(index, cells)` for each vector of keys, which have slack.
  template <class Take>
  OPDOCK_LANEWISE void find(const Key* keys, std::int64_t count, Take take) const {
    const auto last = hn::Set(Tag(), static_cast<std::int32_t>(count_ - 1));
    const auto for_each = [&](auto cells_of) OPDOCK_INLINED {
      for (std::int64_t index = 0; index < count; index += Vec<Key>::kLanes) {
        take(index, hn::Min(cells_of(load(keys + index)), last));
      }
    };
    const Vec<Key> low = low_;
    const hn::Rebind<float, Tag> floats;
    const auto of_distance = [&, shift = shift_, per_step = hn::Set(floats, per_step_)](Vec<Key> distance)
                                 OPDOCK_INLINED {
                                   const auto steps = hn::ShiftRightSame(hn::BitCast(Unsigned(), distance.raw), shift);
                                   return whole_part(hn::Mul(hn::ConvertTo(floats, narrowed(steps)), per_step));
                                 };
    if (scale_ == Scale::keys) {
      for_each([&](Vec<Key> some) OPDOCK_INLINED { return of_distance(some - low); });
    } else if (scale_ == Scale::logarithm_of_distance) {
      for_each([&](Vec<Key> some) OPDOCK_INLINED { return of_distance(logarithm_of(some - low)); });
    } else {
      const Vec<Real> start = value_of(low);
      const Vec<Real> per_value = per_value_;
      for_each([&](Vec<Key> some) OPDOCK_INLINED { return whole_part(((value_of(some) - start) * per_value).raw); });
    }
  }

 private:
  using Real = hwy::FloatFromSize<sizeof(Key)>;
  using Unsigned = hn::RebindToUnsigned<TagOf<Key>>;
  enum class Scale : std::uint8_t { keys, logarithm_of_distance, values };

  /// Roughly in proportion to it, and 0 for 0: the bits of a float rise as its logarithm does.
  static OPDOCK_LANEWISE Vec<Key> logarithm_of(Vec<Key> distance) {
    const Vec<Real> real = hn::ConvertTo(TagOf<Real>(), hn::BitCast(Unsigned(), distance.raw));
    return Vec<Key>(hn::BitCast(TagOf<Key>(), (real + 1).raw)) - std::bit_cast<Key>(Real{1});
  }

  static OPDOCK_LANEWISE Vec<Real> value_of(Vec<Key> keys) {
    return hn::BitCast(TagOf<Real>(), (abs(keys) | (keys & std::numeric_limits<Key>::min())).raw);
  }

  template <class Reals>
  static OPDOCK_LANEWISE hn::Vec<Tag> whole_part(Reals reals) {
    if constexpr (sizeof(hn::TFromV<Reals>) == 8) {
      return hn::DemoteInRangeTo(Tag(), reals);
    } else {
      return hn::ConvertInRangeTo(Tag(), reals);
    }
  }

  template <class Steps>
  static OPDOCK_LANEWISE hn::Vec<Tag> narrowed(Steps steps) {
    if constexpr (sizeof(Key) == 8) {
      return hn::BitCast(Tag(), hn::TruncateTo(hn::RebindToUnsigned<Tag>(), steps));
    } else {
      return hn::BitCast(Tag(), steps);
    }
  }

  Key low_;
  bool exact_;
  std::int64_t count_;
  Scale scale_ = Scale::keys;
  int shift_ = 0;  ///< a step is 2^shift_ on the scale
  float per_step_ = 0;
  Real per_value_ = 0;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
