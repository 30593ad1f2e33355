// Finds the element of a given rank in each long slice without sorting. Each round counts one digit of the elements
// that are still in question: first those of their keys, and then those of their positions, which break ties.
#pragma once

#include <algorithm>
#include <cstdint>

#include "order/tile_sort.hpp"
#include "reduce/collectives.hpp"

namespace opdock::gpu {

inline constexpr int kDigits = 256;
inline constexpr std::uint32_t kNoPosition = ~0U;

/// What is known of one slice.
template <class Key>
struct Hunt {
  OPDOCK_GPU bool admits(Ranked<Key> entry) const { return !(entry < low) && !(high < entry); }

  Ranked<Key> low;  ///< the first and last that are in question
  Ranked<Key> high;
  std::uint32_t rank;  ///< among those
  std::uint32_t first_nan;
  std::uint32_t taken;
  bool settled;  ///< whether `high` bounds just what is wanted
};

struct Digit {
  template <class Key>
  OPDOCK_GPU int of(Ranked<Key> entry) const {
    return static_cast<int>((in_key ? entry.key : entry.position) >> shift) & (kDigits - 1);
  }
  template <class Key>
  OPDOCK_GPU void set(Ranked<Key>& entry, int value) const {
    const int change = of(entry) ^ value;
    if (in_key) entry.key ^= static_cast<Key>(change) << shift;
    if (!in_key) entry.position ^= static_cast<std::uint32_t>(change) << shift;
  }

  bool in_key;
  int shift;
};

/// What the kernels share. A block works on one piece of a slice.
template <class Key>
struct Selection {
  static constexpr int kPiece = 16 * kDigits;

  /// Calls `visit(entry)` on this thread's share of the slice `slice_of(thread)`.
  template <class Visit>
  OPDOCK_GPU void for_each_entry(Thread thread, Visit visit) const {
    const auto split = slices.divide(thread.block);
    const std::int64_t end = std::min(call.grid.length, (split.quotient + 1) * kPiece);
    for (std::int64_t position = split.quotient * kPiece + thread.index; position < end; position += kDigits) {
      visit(Ranked<Key>{call.key(split.remainder, position), static_cast<std::uint32_t>(position)});
    }
  }
  /// Neighbouring blocks take neighbouring slices, which may share cache lines.
  OPDOCK_GPU std::int64_t slice_of(Thread thread) const { return slices.divide(thread.block).remainder; }

  SlicedCall<Key> call;
  Divider slices;
  Hunt<Key>* hunts;
  std::uint32_t* counts;  ///< kDigits for each slice
  bool takes_median;
};

template <class Key>
struct StartHunts {
  static constexpr int kThreads = kDigits;

  OPDOCK_GPU void operator()(Thread thread) const {
    selection.counts[thread.global] = 0;
    if (thread.index == 0)
      selection.hunts[thread.block] = {{0, 0}, {last_key, last_position}, rank, kNoPosition, 0, false};
  }

  Selection<Key> selection;
  Key last_key;
  std::uint32_t last_position;
  std::uint32_t rank;
};

template <class Key>
struct CountDigits {
  static constexpr int kThreads = kDigits;
  struct Shared {
    std::uint32_t counts[kDigits];
  };

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const std::int64_t slice = selection.slice_of(thread);
    Hunt<Key>& hunt = selection.hunts[slice];
    if (hunt.settled) return;
    const Hunt<Key> bounds{hunt.low, hunt.high, 0, 0, 0, false};
    std::uint32_t first_nan = kNoPosition;
    shared.counts[thread.index] = 0;
    sync_block();
    selection.for_each_entry(thread, [&](Ranked<Key> entry) {
      if (!bounds.admits(entry)) return;
      atomic_add(&shared.counts[digit.of(entry)], 1);
      if (selection.call.keys.is_nan(entry.key)) first_nan = std::min(first_nan, entry.position);
    });
    sync_block();
    const std::uint32_t count = shared.counts[thread.index];
    if (count != 0) atomic_add(&selection.counts[slice * kDigits + thread.index], count);
    if (first_nan != kNoPosition) atomic_min(&hunt.first_nan, first_nan);
  }

  Selection<Key> selection;
  Digit digit;
};

template <class Key>
struct ChooseDigit {
  static constexpr int kThreads = kDigits;
  struct Shared {
    TeamMemory<std::uint32_t, kThreads> memory;
  };

  /// A settled hunt has no counts, and so stays as it is.
  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    Hunt<Key>& hunt = selection.hunts[thread.block];
    const std::uint32_t rank = hunt.rank;
    const std::uint32_t count = selection.counts[thread.global];
    selection.counts[thread.global] = 0;
    const auto add = [](std::uint32_t a, std::uint32_t b) { return a + b; };
    const std::uint32_t before = team_scan(thread, Team(kThreads), shared.memory, count, 0U, add).before;
    if (rank < before || rank - before >= count) return;
    digit.set(hunt.low, thread.index);
    digit.set(hunt.high, thread.index);
    hunt.rank = rank - before;
    hunt.settled = selection.takes_median ? count == 1 : rank - before + 1 == count;
  }

  Selection<Key> selection;
  Digit digit;
};

/// Writes the median, or lists in any order the positions of the elements up to the rank.
template <class Key>
struct TakeSelected {
  static constexpr int kThreads = kDigits;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t slice = selection.slice_of(thread);
    Hunt<Key>& hunt = selection.hunts[slice];
    const Hunt<Key> found{hunt.low, hunt.high, 0, hunt.first_nan, 0, true};
    selection.for_each_entry(thread, [&](Ranked<Key> entry) {
      if (!selection.takes_median) {
        if (!(found.high < entry)) chosen[slice * selection.call.kept + atomic_add(&hunt.taken, 1)] = entry.position;
      } else if (found.first_nan != kNoPosition ? entry.position == found.first_nan : found.admits(entry)) {
        selection.call.write(slice, 0, entry.position);
      }
    });
  }

  Selection<Key> selection;
  std::uint32_t* chosen;
};

/// For slices of under 2^32 elements, of which at most kTile are kept.
template <class Key>
void select_by_radix(Queue& queue, const SlicedCall<Key>& call, Kept kept) {
  const std::int64_t slices = call.grid.count();
  const std::int64_t blocks = slices * divide_up(call.grid.length, Selection<Key>::kPiece);
  const std::int64_t chosen_count = slices * call.kept;
  const Tensor hunts = queue.scratch({slices, static_cast<std::int64_t>(sizeof(Hunt<Key>))}, DType::uint8);
  const Tensor counts = queue.scratch({slices, kDigits}, DType::uint32);
  const Tensor chosen = queue.scratch({chosen_count}, DType::uint32);
  const Selection<Key> selection{call, Divider(slices), static_cast<Hunt<Key>*>(hunts.raw_data()),
                                 data<std::uint32_t>(counts), kept == Kept::median};

  const auto rank = static_cast<std::uint32_t>(kept == Kept::median ? (call.grid.length - 1) / 2 : call.kept - 1);
  const int position_bits = (bits_for(call.grid.length) + 7) / 8 * 8;
  queue.launch(slices, StartHunts<Key>{selection, call.keys.all_ones(), kNoPosition >> (32 - position_bits), rank});
  for (const bool in_key : {true, false}) {
    for (int shift = (in_key ? call.keys.bits() : position_bits) - 8; shift >= 0; shift -= 8) {
      queue.launch(blocks, CountDigits<Key>{selection, {in_key, shift}});
      queue.launch(slices, ChooseDigit<Key>{selection, {in_key, shift}});
    }
  }
  queue.launch(blocks, TakeSelected<Key>{selection, data<std::uint32_t>(chosen)});
  if (kept == Kept::first) sort_tiles(queue, call, kept, data<std::uint32_t>(chosen));
}

}  // namespace opdock::gpu
