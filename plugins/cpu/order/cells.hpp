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

/// Cells are equal parts of the range of keys, which for floats is a logarithmic scale, or else of the floats' values.
template <class Key>
class Cells {
 public:
  using Tag = hn::Rebind<std::int32_t, TagOf<Key>>;
  static constexpr int kMostBits = std::numeric_limits<float>::digits;

  /// There are at most `most` <= 2^kMostBits cells.
  Cells(Range<Key> range, std::int64_t most)
      : range_(range), shift_(std::max(static_cast<int>(std::bit_width(range.span())) - kMostBits, 0)) {
    const auto steps = static_cast<std::int64_t>(range.span() >> shift_) + 1;
    count_ = std::min(most, steps);
    exact_ = shift_ == 0 && steps <= most;
    scale_ = static_cast<float>(count_) / static_cast<float>(steps);
  }

  /// For floats of the keys' own size. It goes by value, unless most of the evenly spaced samples of `keys` would
  /// then crowd near zero.
  void fit_to_floats(const Key* keys, std::int64_t count) {
    constexpr Key kBinade = Key{1} << (std::numeric_limits<Real>::digits - 1);
    const Key small = std::max(std::abs(range_.low), std::abs(range_.high)) - 6 * kBinade;
    int crowded = 0;
    for (std::int64_t sample = 0; sample < 8; ++sample) {
      const Key magnitude = std::abs(keys[sample * (count / 8)]);
      crowded += (magnitude > 0) & (magnitude < small);
    }
    start_ = first_lane(value_of(range_.low));
    const Real scale = static_cast<Real>(count_) / (first_lane(value_of(range_.high)) - start_);
    if (!exact_ && crowded < 5 && std::isnormal(scale)) value_scale_ = scale;
  }

  std::int64_t count() const { return count_; }
  /// Whether cell `n` holds the key `low + n` alone.
  bool is_exact() const { return exact_; }

  /// Calls `take(index, cells)` for each vector of keys, which have slack.
  template <class Take>
  OPDOCK_LANEWISE void find(const Key* keys, std::int64_t count, Take take) const {
    const auto for_each = [&](auto cells_of) OPDOCK_INLINED {
      const auto last = hn::Set(Tag(), static_cast<std::int32_t>(count_ - 1));
      for (std::int64_t index = 0; index < count; index += Vec<Key>::kLanes) {
        take(index, hn::Min(cells_of(load(keys + index)), last));
      }
    };
    if (value_scale_ != 0) {
      for_each([start = Vec<Real>(start_), scale = Vec<Real>(value_scale_)](Vec<Key> some)
                   OPDOCK_INLINED { return whole_part(((value_of(some) - start) * scale).raw); });
      return;
    }
    const hn::Rebind<float, Tag> floats;
    for_each([&, low = Vec<Key>(range_.low), shift = shift_, scale = hn::Set(floats, scale_)](Vec<Key> some)
                 OPDOCK_INLINED {
                   const hn::RebindToUnsigned<TagOf<Key>> wide;
                   const auto steps = hn::ShiftRightSame(hn::BitCast(wide, (some - low).raw), shift);
                   return whole_part(hn::Mul(hn::ConvertTo(floats, narrowed(steps)), scale));
                 });
  }

 private:
  using Real = hwy::FloatFromSize<sizeof(Key)>;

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

  Range<Key> range_;
  int shift_;
  bool exact_;
  std::int64_t count_;
  float scale_;
  Real start_ = 0;
  Real value_scale_ = 0;  ///< 0 unless it goes by value
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
