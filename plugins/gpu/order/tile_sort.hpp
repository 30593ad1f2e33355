// Sorts short slices in shared memory with a bitonic network, as many to a block as fit.
#pragma once

#include <algorithm>
#include <cstdint>

#include "order/keys.hpp"

namespace opdock::gpu {

inline constexpr int kTileBits = 11;
inline constexpr int kTile = 1 << kTileBits;

template <class Key>
struct TileSort {
  static constexpr int kThreads = 256;
  struct Shared {
    Ranked<Key> entries[kTile];
  };

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const std::int64_t first = thread.block << slice_bits;
    const int slices = static_cast<int>(std::min<std::int64_t>(1 << slice_bits, call.grid.count() - first));
    for_each_place(thread, slices, 1 << padded_bits, padded_bits, [&](int slice, int place) {
      Ranked<Key> entry{~Key{0}, ~0U};
      if (place < length) {
        entry.position = chosen != nullptr ? chosen[(first + slice) * length + place] : place;
        entry.key = call.key(first + slice, entry.position);
      }
      shared.entries[(slice << padded_bits) + place] = entry;
    });
    sync_block();
    sort(thread, shared.entries, slices << padded_bits);
    for_each_place(thread, slices, static_cast<int>(call.kept), kept_bits, [&](int slice, int place) {
      const Ranked<Key>* const sorted = shared.entries + (slice << padded_bits);
      call.write(first + slice, place, sorted[takes_median ? median_of(sorted) : place].position);
    });
  }

  /// Neighbouring threads get neighbouring elements of the tensors. `places` is at most 2^place_bits.
  template <class Visit>
  OPDOCK_GPU void for_each_place(Thread thread, int slices, int places, int place_bits, Visit visit) const {
    const bool across = call.grid.inner > 1;
    for (int index = thread.index; index < 1 << (slice_bits + place_bits); index += kThreads) {
      const int slice = across ? index & ((1 << slice_bits) - 1) : index >> place_bits;
      const int place = across ? index >> slice_bits : index & ((1 << place_bits) - 1);
      if (slice < slices && place < places) visit(slice, place);
    }
  }

  OPDOCK_GPU void sort(Thread thread, Ranked<Key>* entries, int count) const {
    for (int run = 1; run < 1 << padded_bits; run *= 2) {
      for (int distance = run; distance > 0; distance /= 2) {
        // The first step of a merge pairs mirror images, so that every comparison points the same way.
        const int partner = distance == run ? 2 * run - 1 : distance;
        for (int pair = thread.index; pair < count / 2; pair += kThreads) {
          const int lower = 2 * pair - (pair & (distance - 1));
          const Ranked<Key> low = entries[lower];
          const Ranked<Key> high = entries[lower ^ partner];
          if (high < low) {
            entries[lower] = high;
            entries[lower ^ partner] = low;
          }
        }
        sync_block();
      }
    }
  }

  OPDOCK_GPU int median_of(const Ranked<Key>* sorted) const {
    int numbers = length;
    while (numbers > 0 && call.keys.is_nan(sorted[numbers - 1].key)) --numbers;
    return numbers < length ? numbers : (length - 1) / 2;
  }

  SlicedCall<Key> call;
  const std::uint32_t* chosen;  ///< if not null, the `length` positions to sort in each slice
  int length;
  int padded_bits;
  int slice_bits;  ///< of the slices in a block
  int kept_bits;
  bool takes_median;
};

enum class Kept : std::uint8_t { first, median };

/// Sorts slices of at most kTile elements, or with `chosen` the `call.kept` <= kTile of each that it lists.
template <class Key>
void sort_tiles(Queue& queue, const SlicedCall<Key>& call, Kept kept, const std::uint32_t* chosen = nullptr) {
  const std::int64_t length = chosen != nullptr ? call.kept : call.grid.length;
  // A few slices are spread over the multiprocessors, as long as each thread has a pair to compare.
  const int spread = bits_for(divide_up(call.grid.count(), 4 * queue.multiprocessors())) + bits_for(length);
  const int slice_bits = std::max(std::min(std::max(spread, kTileBits - 2), int{kTileBits}) - bits_for(length), 0);
  queue.launch(divide_up(call.grid.count(), std::int64_t{1} << slice_bits),
               TileSort<Key>{call, chosen, static_cast<int>(length), bits_for(length), slice_bits, bits_for(call.kept),
                             kept == Kept::median});
}

}  // namespace opdock::gpu
