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

/// A merged entry is its position, above two bits that tell which tensors have it.
inline constexpr int kSourceBits = 2;
inline constexpr std::int64_t kInFirst = 1;
inline constexpr std::int64_t kInSecond = 2;

/// The outcome of merging the entries between two cuts.
struct Merged {
  Cut from;
  Cut to;
  const std::int64_t* entries;
  std::int64_t count;
};

/// A merge without branches waits for each of its own steps, so this cuts its piece into strands that advance together.
class Merger {
 public:
  /// Of each tensor in a piece.
  static constexpr std::int64_t kMostEntries = 8192;
  static constexpr int kStrands = 4;

  void run(const Positions& first, const Positions& second, const Cut& from, const Cut& to) {
    const std::int64_t split = to.entries[0] - from.entries[0];
    const std::int64_t total = split + to.entries[1] - from.entries[1];
    inputs_.grow(total, 0);
    first.copy(from.entries[0], to.entries[0], inputs_.data());
    second.copy(from.entries[1], to.entries[1], inputs_.data() + split);

    std::array<Cursor, kStrands> cursors{Cursor{0, split}};
    std::array<Cursor, kStrands> ends{};
    for (int strand = 0; strand < kStrands; ++strand) {
      if (strand > 0) cursors[strand] = ends[strand - 1];
      const Cursor end = ends[strand] = cursor_after(total * (strand + 1) / kStrands, split, total);
      strands_[strand] = {.from = strand == 0 ? from : strands_[strand - 1].to,
                          .to = {std::min(end.first < split ? inputs_[end.first] : to.position,
                                          end.second < total ? inputs_[end.second] : to.position),
                                 {from.entries[0] + end.first, from.entries[1] + end.second - split}},
                          .entries = outputs_.data() + (strand * kStride),
                          .count = 0};
    }
    std::int64_t done = 0;
    for (std::int64_t steps = 1; steps > 0; done += steps) {
      steps = total;
      for (int strand = 0; strand < kStrands; ++strand)
        steps = std::min(steps, cursors[strand].safe_steps(ends[strand]));
      advance_all(cursors, done, done + steps);
    }
    for (int strand = 0; strand < kStrands; ++strand) {
      strands_[strand].count = finish(cursors[strand], ends[strand], outputs_.data() + (strand * kStride), done);
    }
  }

  const std::array<Merged, kStrands>& strands() const { return strands_; }

  std::int64_t count() const {
    std::int64_t total = 0;
    for (const Merged& strand : strands_) total += strand.count;
    return total;
  }

 private:
  /// Between the outputs of two strands. It keeps them in different sets of the cache.
  static constexpr std::int64_t kStride = (2 * kMostEntries / kStrands) + 72;

  /// The next of each tensor's positions in `inputs_`.
  struct Cursor {
    std::int64_t first;
    std::int64_t second;

    std::int64_t safe_steps(const Cursor& end) const { return std::min(end.first - first, end.second - second); }

    /// Gives the next merged entry.
    OPDOCK_LANEWISE std::int64_t advance(const std::int64_t* inputs) {
      const std::int64_t a = inputs[first];
      const std::int64_t b = inputs[second];
      auto in_first = static_cast<std::int64_t>(a <= b);
      auto in_second = static_cast<std::int64_t>(b <= a);
      asm("" : "+r"(in_first), "+r"(in_second));  // gcc would pack the cursors into vectors, at three times the cost
      first += in_first;
      second += in_second;
      asm("" : "+r"(first), "+r"(second));
      return (std::min(a, b) << kSourceBits) + (in_first * kInFirst) + (in_second * kInSecond);
    }
  };

  /// Where a merge stands after `taken` positions, or after one fewer if that would part two equal ones.
  Cursor cursor_after(std::int64_t taken, std::int64_t split, std::int64_t total) const {
    const std::int64_t first =
        first_where(std::max<std::int64_t>(taken + split - total, 0), std::min(taken, split),
                    [&](std::int64_t at) { return inputs_[at] > inputs_[split + taken - at - 1]; });
    const std::int64_t second = split + taken - first;
    return {first > 0 && second < total && inputs_[first - 1] == inputs_[second] ? first - 1 : first, second};
  }

  [[gnu::noinline]] void advance_all(std::array<Cursor, kStrands>& cursors, std::int64_t step, std::int64_t end) {
    const std::int64_t* const inputs = inputs_.data();
    auto [a, b, c, d] = cursors;
    const std::int64_t* const last = outputs_.data() + end;
    for (std::int64_t* out = outputs_.data() + step; out < last; ++out) {
      out[0] = a.advance(inputs);
      out[kStride] = b.advance(inputs);
      out[2 * kStride] = c.advance(inputs);
      out[3 * kStride] = d.advance(inputs);
    }
    cursors = {a, b, c, d};
  }

  /// Gives the number of outputs.
  std::int64_t finish(Cursor cursor, Cursor end, std::int64_t* outputs, std::int64_t step) {
    const std::int64_t* const inputs = inputs_.data();
    while (cursor.safe_steps(end) > 0) outputs[step++] = cursor.advance(inputs);
    while (cursor.first < end.first) outputs[step++] = (inputs[cursor.first++] << kSourceBits) + kInFirst;
    while (cursor.second < end.second) outputs[step++] = (inputs[cursor.second++] << kSourceBits) + kInSecond;
    return step;
  }

  Buffer<std::int64_t> inputs_;
  Buffer<std::int64_t> outputs_{kStrands * kStride};
  std::array<Merged, kStrands> strands_{};
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse
