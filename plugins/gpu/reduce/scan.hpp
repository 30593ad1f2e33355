// The one kernel behind every scan. It reads and writes each element once, and gives the same bits in every run.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/creation.hpp>

#include "reduce/any_of.hpp"
#include "reduce/look_back.hpp"

namespace opdock::gpu::folding {

/// Each thread scans `kItems` neighbours in a slice. They pass through shared memory, so that another thread may load
/// and store them. `Input` is an AnyOf. A fold that counts positions has `placed(partial, position)`.
template <Fold F, class Input>
struct Scan {
  using Partial = typename F::Partial;
  static constexpr int kThreads = 256;
  static constexpr int kResidentBlocks = sizeof(Partial) > 8 ? 3 : 4;
  static constexpr int kItems = 64 / sizeof(Partial);
  struct Shared {
    Partial slots[kThreads * (kItems + 1)];
    TeamMemory<Partial, kThreads> memory;
    std::int64_t turn;

    /// The gaps put the items of neighbouring threads in different banks.
    OPDOCK_GPU Partial& operator[](unsigned slot) { return slots[slot + slot / kItems]; }
  };

  Tiling tiling;
  LookBack<F> look_back;
  Input input;
  F fold;

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const bool chained = tiling.tiles_per_slice > 1;
    const std::int64_t block = chained ? look_back.take_turn(thread, shared.turn) : thread.block;
    const Tiling::Tile tile = tiling.tile(block, tiling.team.number(thread));
    const int skipped = tiling.team.member(thread) * kItems;
    const Share own = scanned_share(thread, tile, skipped);
    const Share moved = tiling.slices.stride() == 1 ? striped_share(thread, block) : own;

    input.visit([&](const auto* elements) { load(shared, elements, moved); });
    sync_block();
    Partial items[kItems]{};
    Partial total = F::identity();
    for_first<kItems>(own.count, [&](int item) {
      total = F::merge(total, placed(shared[own.slot + item], tile.position + skipped + item));
      items[item] = total;
    });
    const Scanned<Partial> scanned = team_scan(thread, tiling.team, shared.memory, total, F::identity(),
                                               [](Partial a, Partial b) { return F::merge(a, b); });
    Partial before = scanned.before;
    if (chained) before = F::merge(look_back.before(thread, tiling, tile, shared.memory, scanned.total), before);
    for_first<kItems>(own.count, [&](int item) { shared[own.slot + item] = F::merge(before, items[item]); });
    sync_block();
    OPDOCK_NO_UNROLL
    for (int item = 0; item < moved.count; ++item) {
      fold.store(moved.offset + item * moved.step, shared[moved.slot + item * moved.slot_step]);
    }
  }

 private:
  /// Evenly spaced elements, and their slots in shared memory.
  struct Share {
    std::int64_t offset;
    std::int64_t step;
    int slot;
    int slot_step;
    int count;
  };

  OPDOCK_GPU Share scanned_share(Thread thread, Tiling::Tile tile, int skipped) const {
    const std::int64_t stride = tiling.slices.stride();
    const int slot = stride == 1 ? tiling.team.number(thread) * tile.length + skipped : thread.index * kItems;
    return {tiling.slices.offset(tile.slice) + (tile.position + skipped) * stride, stride, slot, 1,
            std::min(tile.length - skipped, int{kItems})};
  }

  /// Where slices are rows, the tiles of a block adjoin, and neighbouring threads take neighbouring elements.
  OPDOCK_GPU Share striped_share(Thread thread, std::int64_t block) const {
    const Tiling::Tile first = tiling.tile(block, 0);
    const auto tiles =
        static_cast<int>(std::min<std::int64_t>(tiling.teams_per_block, tiling.slices.count - first.slice));
    return {first.slice * tiling.slices.length + first.position + thread.index, kThreads, thread.index, kThreads,
            (tiles * first.length - thread.index + kThreads - 1) / kThreads};
  }

  template <class T>
  OPDOCK_GPU void load(Shared& shared, const T* elements, Share share) const {
    const Loads<T, 1, kItems> loads(elements + share.offset, share.step, share.count);
    for_first<kItems>(share.count,
                      [&](int item) { shared[share.slot + item * share.slot_step] = fold.read(loads[item][0]); });
  }

  OPDOCK_GPU static Partial placed(Partial partial, [[maybe_unused]] std::int64_t position) {
    if constexpr (requires { F::kOrdered; }) {
      return F::placed(partial, position);
    } else {
      return partial;
    }
  }
};

/// Stores the fold of each element of `input`, which is contiguous, and of those before it along `dim`.
template <class Input, Fold F>
void scan_along(const Queue& queue, const Tensor& input, std::int64_t dim, const F& fold) {
  using Kernel = Scan<F, Input>;
  const Slices slices(input, dim, dim);
  const Team team =
      Team::fitting(divide_up(slices.length, Kernel::kItems), slices.stride(), kMinWarpSize, Kernel::kThreads);
  const Tiling tiling(slices, team, Kernel::kItems, Kernel::kThreads);
  const Tensor words =
      tiling.tiles_per_slice > 1 ? zeros({LookBack<F>::words_for(tiling)}, DType::int64, queue.device()) : Tensor();
  queue.launch(tiling.blocks(),
               Kernel{tiling, LookBack<F>(words.defined() ? data<std::uint64_t>(words) : nullptr), input, fold});
}

}  // namespace opdock::gpu::folding
