// Merges the positions of two sparse tensors, a cache-sized part at a time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "order/buffer.hpp"
#include "sparse/positions.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {

/// A position, and for each of two tensors the number of its entries before that.
struct Cut {
  std::int64_t position;
  std::array<std::int64_t, 2> entries;
};

/// The outcome of merging the entries between two cuts.
struct Merged {
  const std::int64_t* positions;
  std::int64_t count;
  /// For each entry of each tensor, where it went: an index of `positions`, plus `origin`.
  std::array<const std::uint16_t*, 2> places;
  std::int64_t origin;
};

/// Takes two neighbouring pieces at once. A merge without branches waits for each of its own steps, and so leaves time
/// for another.
class Merger {
 public:
  /// Of each tensor in a piece.
  static constexpr std::int64_t kMostEntries = 4096;

  /// Merges from `cuts[0]` to `cuts[1]`, and from there to `cuts[2]`.
  void run(const Positions& first, const Positions& second, const Cut* cuts) {
    const auto length = [&](int cut, int side) { return cuts[cut].entries[side] - cuts[0].entries[side]; };
    const std::int64_t split = length(2, 0);
    const std::int64_t total = split + length(2, 1);
    inputs_.grow(total, 0);
    outputs_.grow(total, 0);
    places_.grow(total, 0);
    first.copy(cuts[0].entries[0], cuts[2].entries[0], inputs_.data());
    second.copy(cuts[0].entries[1], cuts[2].entries[1], inputs_.data() + split);

    const std::array starts{Cursor{0, split, 0},
                            Cursor{length(1, 0), split + length(1, 1), length(1, 0) + length(1, 1)}};
    const std::array ends{starts[1], Cursor{split, total, 0}};
    std::array cursors = starts;
    for (std::int64_t steps = 1; steps > 0;) {
      steps = std::min(cursors[0].safe_steps(ends[0]), cursors[1].safe_steps(ends[1]));
      advance_both(cursors, steps);
    }
    for (int piece = 0; piece < 2; ++piece) {
      const Cursor& start = starts[piece];
      pieces_[piece] = {.positions = outputs_.data() + start.out,
                        .count = finish(cursors[piece], ends[piece]) - start.out,
                        .places = {places_.data() + start.first, places_.data() + start.second},
                        .origin = start.out};
    }
  }

  const Merged& piece(std::int64_t number) const { return pieces_[number]; }

 private:
  struct Cursor {
    std::int64_t first;
    std::int64_t second;
    std::int64_t out;

    std::int64_t safe_steps(const Cursor& end) const { return std::min(end.first - first, end.second - second); }

    /// An entry's place is written at each step, and last at the one that takes it.
    OPDOCK_LANEWISE void advance(const std::int64_t* inputs, std::int64_t* outputs, std::uint16_t* places) {
      const std::int64_t a = inputs[first];
      const std::int64_t b = inputs[second];
      outputs[out] = std::min(a, b);
      places[first] = places[second] = static_cast<std::uint16_t>(out++);
      first += static_cast<std::int64_t>(a <= b);
      second += static_cast<std::int64_t>(b <= a);
    }
  };

  [[gnu::noinline]] void advance_both(std::array<Cursor, 2>& cursors, std::int64_t steps) {
    const std::int64_t* const inputs = inputs_.data();
    std::int64_t* const outputs = outputs_.data();
    std::uint16_t* const places = places_.data();
    auto [one, other] = cursors;
    for (const std::int64_t end = one.out + steps; one.out < end;) {
      one.advance(inputs, outputs, places);
      other.advance(inputs, outputs, places);
    }
    cursors = {one, other};
  }

  /// Gives where the output ends.
  std::int64_t finish(Cursor cursor, Cursor end) {
    const std::int64_t* const inputs = inputs_.data();
    std::int64_t* const outputs = outputs_.data();
    std::uint16_t* const places = places_.data();
    while (cursor.first < end.first && cursor.second < end.second) cursor.advance(inputs, outputs, places);
    const bool in_first = cursor.first < end.first;
    for (std::int64_t at = in_first ? cursor.first : cursor.second; at < (in_first ? end.first : end.second); ++at) {
      outputs[cursor.out] = inputs[at];
      places[at] = static_cast<std::uint16_t>(cursor.out++);
    }
    return cursor.out;
  }

  Buffer<std::int64_t> inputs_;
  Buffer<std::int64_t> outputs_;
  Buffer<std::uint16_t> places_;
  std::array<Merged, 2> pieces_{};
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse
