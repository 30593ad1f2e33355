// The folds that choose an element. They look for the largest key, and keys reverse the order to find the smallest.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "reduce/any_of.hpp"
#include "reduce/batch.hpp"

namespace opdock::gpu::folding {

enum class Extreme : std::uint8_t { largest, smallest };

template <class T>
using KeyOf = std::conditional_t<(std::is_integral_v<Wide<T>> && sizeof(T) < 8), std::int32_t, Wide<T>>;

template <class Key>
class Keys {
 public:
  static constexpr bool kIsFloat = std::is_floating_point_v<Key>;
  static constexpr Key kLowest = kIsFloat ? -std::numeric_limits<Key>::infinity() : std::numeric_limits<Key>::min();

  /// `magnitudes` is for floats.
  explicit Keys(Extreme extreme, bool magnitudes = false)
      : mask_(magnitudes ? ~kSignBit<Key> : ~Word{0}), flip_(extreme == Extreme::largest ? 0 : kReversal) {}

  template <class T>
  OPDOCK_GPU Key of(T element) const {
    return flipped(kIsFloat ? masked(convert<Key>(element), mask_) : convert<Key>(element));
  }
  /// Turns a key back into its value.
  OPDOCK_GPU Key flipped(Key key) const { return bit_cast<Key>(bit_cast<Word>(key) ^ flip_); }

  /// NaN is above all numbers.
  OPDOCK_GPU static bool is_above(Key a, Key b) { return !(a <= b) && b == b; }  // NOLINT(misc-redundant-expression)

 private:
  using Word = Bits<sizeof(Key)>;
  static constexpr Word kReversal = kIsFloat ? kSignBit<Key> : ~Word{0};
  Word mask_;
  Word flip_;
};

template <class Key>
struct ExtremeValue {
  using Partial = Key;
  Keys<Key> keys;
  TensorOf<Key> values;

  OPDOCK_GPU static Key identity() { return Keys<Key>::kLowest; }
  OPDOCK_GPU static Key merge(Key a, Key b) { return Keys<Key>::is_above(b, a) ? b : a; }
  template <class T>
  OPDOCK_GPU Key read(T element) const {
    return keys.of(element);
  }
  OPDOCK_GPU void store(std::int64_t index, Key key) const { values.store(index, keys.flipped(key)); }
};

template <class Key>
struct Choice {
  Key key;
  std::int64_t rank;  ///< Of equal keys, the lowest wins.
};

/// The first of the extreme elements, or with `Last` the last, and its position.
template <class Key, bool Last = false>
struct ExtremePosition {
  using Partial = Choice<Key>;
  static constexpr bool kOrdered = true;
  Keys<Key> keys;
  TensorOf<Key> values;  ///< may hold no tensor
  std::int64_t* positions;

  OPDOCK_GPU static Partial identity() { return {Keys<Key>::kLowest, std::numeric_limits<std::int64_t>::max()}; }
  OPDOCK_GPU static Partial merge(Partial a, Partial b) {
    const bool second = Keys<Key>::is_above(b.key, a.key) || (!Keys<Key>::is_above(a.key, b.key) && b.rank < a.rank);
    return {second ? b.key : a.key, second ? b.rank : a.rank};
  }

  template <class T>
  OPDOCK_GPU Partial read(T element) const {
    return {keys.of(element), 0};
  }
  OPDOCK_GPU static Partial placed(Partial partial, std::int64_t position) {
    return {partial.key, Last ? ~position : position};
  }

  template <class Elements>
    requires(!Last)
  OPDOCK_GPU Partial fold(const Elements& batch) const {
    Key best = keys.of(batch.front());
    int chosen = 0;
    batch.each([&](auto element, int index) {
      const Key key = keys.of(element);
      const bool wins = Keys<Key>::is_above(key, best);
      best = wins ? key : best;
      chosen = wins ? index : chosen;
    });
    return {best, batch.position(chosen)};
  }

  OPDOCK_GPU void store(std::int64_t index, Partial partial) const {
    values.store(index, keys.flipped(partial.key));
    positions[index] = Last ? ~partial.rank : partial.rank;
  }
};

}  // namespace opdock::gpu::folding
