// The kernel behind softmax and the norms. A slice that fits in a block's registers is read once, and any other twice.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/gpu/kernel.hpp>

#include "reduce/collectives.hpp"
#include "reduce/loads.hpp"
#include "reduce/slices.hpp"

namespace opdock::gpu::folding {

/// The elements that a thread holds, in 32 registers.
template <class T>
inline constexpr int kHeldElements = 128 / sizeof(Wide<T>);
/// The threads for which a multiprocessor has registers. Arithmetic on doubles takes more of them.
template <class T>
inline constexpr int kResidentThreads = sizeof(T) < 8 ? 1024 : 512;

/// One thread's share of a tile, as packs of `Width` neighbours.
template <class T, int Width, class Exchange, int Threads>
class HeldTile {
 public:
  using Real = Wide<T>;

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
      for (int item = 0; item < Width; ++item) {
        auto bits = bit_cast<Bits<sizeof(Real)>>(widen(loaded[item]));
        // Or else the compiler keeps the halves too, to widen them again.
        if constexpr (kIsHalf<T>) forget_origin(bits);
        values_[pack][item] = bit_cast<Real>(bits);
      }
    }
  }

  /// Calls `visit(element)`, which may change it.
  template <class Visit>
  OPDOCK_GPU void each(Visit visit) {
    for_first<kPacks>(count_, [&](int pack) {
      OPDOCK_UNROLL
      for (int item = 0; item < Width; ++item) visit(values_[pack][item]);
    });
  }

  /// Replaces each element by `with(element, parameters[its position])`.
  template <class Combine>
  OPDOCK_GPU void combine(const Real* parameters, Combine with) {
    // A quarter at a time, as there are no registers for more. That of halves is one pack, and takes two loads.
    constexpr int kQuarter = kPacks / 4;
    constexpr int kLoaded = std::min(Width, int{kPackSize<Real>});
    constexpr bool kInParts = kLoaded < Width;
    const int step = team_.size() * Width;
    for_first<4>((count_ + kQuarter - 1) / kQuarter, [&](int quarter) {
      const int first = quarter * kQuarter;
      const Loads<Real, kLoaded, kQuarter * Width / kLoaded> loads(
          parameters + position_ + first * step, kInParts ? kLoaded : step, kInParts ? 2 : count_ - first);
      OPDOCK_UNROLL
      for (int item = 0; item < kQuarter * Width; ++item) {
        Real& value = values_[first + item / Width][item % Width];
        value = with(value, loads[item / kLoaded][item % kLoaded]);
      }
    });
  }

  /// Merges one value from each thread of the tile. The whole block makes this call.
  template <class Merge>
  OPDOCK_GPU Exchange merged(Exchange value, Merge merge) {
    return team_reduce(thread_, team_, memory_, value, merge);
  }

  OPDOCK_GPU void store(T* output) {
    output += offset_;
    for_first<kPacks>(count_, [&](int pack) {
      Pack<T, Width> rounded;
      OPDOCK_UNROLL
      for (int item = 0; item < Width; ++item) rounded[item] = convert<T>(values_[pack][item]);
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
  Real values_[kPacks][Width];
};

/// `Norm` turns a HeldTile into its results: `norm(tile, statistics)`. The statistics of the slice are null where the
/// tile is all of it.
template <class Norm, class T, int Width, int Threads>
struct Normalise {
  using Exchange = typename Norm::Exchange;
  static constexpr int kThreads = Threads;
  static constexpr int kResidentBlocks = kResidentThreads<T> / Threads;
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
  constexpr int kMany = kResidentThreads<T>;
  constexpr int kWidth = sizeof(T) < 8 ? kPackSize<T> : 1;
  constexpr int kLine = 128 / sizeof(T);
  constexpr int kSector = 32 / sizeof(T);
  const std::int64_t columns = slices.stride();
  const bool packs = aligned && columns == 1 && slices.length % kWidth == 0 &&
                     is_aligned(input.raw_data(), kPackBytes) && is_aligned(result.raw_data(), kPackBytes);
  const int width = packs ? kWidth : 1;

  // More threads than hold a slice, to read whole cache lines while each has 16 bytes, or to fill the device.
  const std::int64_t needed = divide_up(slices.length, kHeldElements<T>);
  const std::int64_t for_lines =
      std::min(divide_up(std::min(kLine / width, int{kMinWarpSize}), columns), divide_up(slices.length, kPackSize<T>));
  const std::int64_t for_device =
      std::min(divide_up(std::int64_t{queue.multiprocessors()} * kMany, slices.count), slices.length / width);
  const std::int64_t members = std::max({needed, for_lines, for_device});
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
