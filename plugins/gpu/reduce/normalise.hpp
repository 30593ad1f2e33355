// The kernel behind softmax and the norms. A slice that fits in a block's registers is read once, and any other twice.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/gpu/kernel.hpp>

#include "reduce/batch.hpp"
#include "reduce/collectives.hpp"
#include "reduce/slices.hpp"

namespace opdock::gpu::folding {

/// The elements that a thread holds. They take half of the 64 registers that each of 1024 threads may have.
template <class T>
inline constexpr int kHeldElements = 128 / sizeof(Wide<T>);

/// One thread's share of a tile, as packs of `Width` neighbours.
template <class T, int Width, class Exchange, int Threads>
class HeldTile {
 public:
  using Real = Wide<T>;
  using Values = Pack<Real, Width>;
  static constexpr int kWidth = Width;

  OPDOCK_GPU HeldTile(Thread thread, const Tiling& tiling, Tiling::Tile tile, TeamMemory<Exchange, Threads>& memory,
                      const T* input)
      : thread_(thread), team_(tiling.team), memory_(memory) {
    const int member = team_.member(thread);
    const std::int64_t stride = Width > 1 ? 1 : tiling.slices.stride();
    count_ = (tile.length / Width - member + team_.size() - 1) >> team_.size_bits();
    position_ = tile.position + member * Width;
    offset_ = count_ > 0 ? tiling.slices.offset(tile.slice) + position_ * stride : 0;
    step_ = team_.size() * Width * stride;
    const Loads<T, Width, kPacks> loads(input + offset_, step_, count_);
    OPDOCK_UNROLL
    for (int pack = 0; pack < kPacks; ++pack) {
      const auto loaded = loads[pack];
      OPDOCK_UNROLL
      for (int item = 0; item < Width; ++item) values_[pack][item] = widen(loaded[item]);
    }
  }

  /// Calls `visit(pack, position)`, which may change the pack.
  template <class Visit>
  OPDOCK_GPU void each_pack(Visit visit) {
    OPDOCK_UNROLL
    for (int pack = 0; pack < kPacks; ++pack) {
      if (pack < count_) visit(values_[pack], position_ + pack * Width * team_.size());
    }
  }
  /// Calls `visit(element)`, which may change it.
  template <class Visit>
  OPDOCK_GPU void each(Visit visit) {
    each_pack([&](Values& values, std::int64_t) {
      OPDOCK_UNROLL
      for (int item = 0; item < Width; ++item) visit(values[item]);
    });
  }

  /// Merges one value from each thread of the tile. The whole block makes this call.
  template <class Merge>
  OPDOCK_GPU Exchange merged(Exchange value, Merge merge) {
    return team_reduce(thread_, team_, memory_, value, merge);
  }

  OPDOCK_GPU void store(T* output) {
    output += offset_;
    each_pack([&](const Values& values, std::int64_t) {
      Pack<T, Width> rounded;
      OPDOCK_UNROLL
      for (int item = 0; item < Width; ++item) rounded[item] = convert<T>(values[item]);
      store_pack(output, rounded);
      output += step_;
    });
  }

 private:
  static constexpr int kPacks = kHeldElements<T> / Width;

  Thread thread_;
  Team team_;
  TeamMemory<Exchange, Threads>& memory_;
  int count_;
  std::int64_t position_;
  std::int64_t offset_;
  std::int64_t step_;
  Values values_[kPacks];
};

/// `Norm` turns a HeldTile into its results: `norm(tile, statistics)`. The statistics of the slice are null where the
/// tile is all of it.
template <class Norm, class T, int Width, int Threads>
struct Normalise {
  using Exchange = typename Norm::Exchange;
  static constexpr int kThreads = Threads;
  struct Shared {
    TeamMemory<Exchange, Threads> memory;
  };

  Tiling tiling;
  std::int64_t last_block;
  const T* input;
  T* output;
  const typename Norm::Statistics* statistics;
  Norm norm;

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    // Backwards, as the end of what the pass before has read is still in the cache.
    const Tiling::Tile tile = tiling.tile(last_block - thread.block, tiling.team.number(thread));
    HeldTile<T, Width, Exchange, Threads> held(thread, tiling, tile, shared.memory, input);
    norm(held, statistics != nullptr && tile.length > 0 ? statistics + tile.slice : statistics);
    held.store(output);
  }
};

/// `find_statistics()` gives a tensor with those of each slice. `aligned` says whether `norm` can load packs of its
/// own.
template <class T, class Norm, class Find>
void normalise(const Queue& queue, const Tensor& input, const Slices& slices, const Norm& norm, bool aligned,
               Find find_statistics, const Tensor& result) {
  constexpr int kFew = 256;
  constexpr int kMany = 1024;
  constexpr int kWidth = sizeof(T) < 8 ? kPackSize<T> : 1;
  constexpr int kLine = 128 / sizeof(T);
  constexpr int kSector = 32 / sizeof(T);
  const std::int64_t columns = slices.stride();
  const bool packs = aligned && columns == 1 && slices.length % kWidth == 0 &&
                     is_aligned(input.raw_data(), kPackBytes) && is_aligned(result.raw_data(), kPackBytes);
  const int width = packs ? kWidth : 1;

  // More threads than hold a slice, where that takes whole cache lines at once or the device would be idle.
  const std::int64_t needed = divide_up(slices.length, kHeldElements<T>);
  const std::int64_t useful = std::max(divide_up(std::min(kLine / width, int{kMinWarpSize}), columns),
                                       divide_up(std::int64_t{queue.multiprocessors()} * kMany, slices.count));
  const std::int64_t members = std::max(needed, std::min(useful, slices.length / width));
  Team team = Team::fitting(members, columns, std::min(kLine, int{kMinWarpSize}), kFew);
  const Team large = Team::fitting(needed, columns, kSector, kMany);
  const bool takes_many = team.size() < needed && large.size() >= needed;
  if (takes_many) team = large;

  const Tiling tiling(slices, team, kHeldElements<T>, takes_many ? kMany : kFew);
  const Tensor statistics = tiling.tiles_per_slice > 1 ? find_statistics() : Tensor();
  const Normalise<Norm, T, 1, kFew> kernel{tiling,
                                           tiling.blocks() - 1,
                                           data<T>(input),
                                           data<T>(result),
                                           statistics.defined() ? data<typename Norm::Statistics>(statistics) : nullptr,
                                           norm};
  const Entry few = packs ? entry_of<Normalise<Norm, T, kWidth, kFew>>() : entry_of<Normalise<Norm, T, 1, kFew>>();
  const Entry many = packs ? entry_of<Normalise<Norm, T, kWidth, kMany>>() : entry_of<Normalise<Norm, T, 1, kMany>>();
  queue.launch(tiling.blocks(), takes_many ? many : few, &kernel);
}

}  // namespace opdock::gpu::folding
