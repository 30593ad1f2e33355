// How a tile of a scan learns the total of the tiles before it, within the same launch.
//
// The tiles of a slice are the leaves of a tree with as many children to a node as a team has members. The last tile
// under a node publishes that node's total, and each tile merges the earlier siblings of the nodes above it. So the
// order of the merges is fixed, as it would not be if a tile took whichever prefix happened to be ready.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/gpu/atomics.hpp>

#include "reduce/batch.hpp"
#include "reduce/collectives.hpp"
#include "reduce/slices.hpp"

namespace opdock::gpu::folding {

template <Fold F>
class LookBack {
 public:
  using Partial = typename F::Partial;

  /// How many zeroed words the constructor takes.
  static std::int64_t words_for(const Tiling& tiling) {
    std::int64_t nodes = 0;
    for (std::int64_t level = tiling.tiles_per_slice; level > 1; level = divide_up(level, tiling.team.size()))
      nodes += level;
    return 1 + nodes * tiling.slices.count * kWords;
  }
  explicit LookBack(std::uint64_t* words) : words_(words) {}

  /// Numbers the blocks as they start. One waits only for lower numbers, which are thus running or done.
  OPDOCK_GPU std::int64_t take_turn(Thread thread, std::int64_t& shared) const {
    if (thread.index == 0) shared = static_cast<std::int64_t>(atomic_add(words_, 1));
    sync_block();
    return shared;
  }

  /// The whole block makes this call, each team with the `total` of its tile.
  template <int Threads>
  OPDOCK_GPU Partial before(Thread thread, const Tiling& tiling, Tiling::Tile tile,
                            TeamMemory<Partial, Threads>& memory, Partial total) const {
    const Team team = tiling.team;
    const int member = team.member(thread);
    const auto words_of = [&](std::int64_t node) {
      return words_ + 1 + (node * tiling.slices.count + tile.slice) * kWords;
    };
    Partial earlier = F::identity();
    bool publishes = member == 0 && tile.length > 0;
    std::int64_t node = tile.number;
    OPDOCK_NO_UNROLL
    for (std::int64_t first = 0, count = tiling.tiles_per_slice; count > 1;) {
      if (publishes) publish(words_of(first + node), F::merge(earlier, total));
      const auto siblings = static_cast<int>(node & (team.size() - 1));
      const bool reads = member < siblings && tile.length > 0;
      const Partial sibling = reads ? await(words_of(first + node - siblings + member)) : F::identity();
      earlier = F::merge(
          team_reduce(thread, team, memory, sibling, [](Partial a, Partial b) { return F::merge(a, b); }), earlier);
      publishes = publishes && siblings == team.size() - 1;
      node >>= team.size_bits();
      first += count;
      count = (count + team.size() - 1) >> team.size_bits();
    }
    return earlier;
  }

 private:
  // Each word holds 32 bits of a partial, and a bit that says so. It then needs no fence.
  static constexpr int kWords = sizeof(Partial) / 4;
  static constexpr std::uint64_t kWritten = std::uint64_t{1} << 32;
  using Parts = std::array<std::uint32_t, kWords>;

  OPDOCK_GPU static void publish(std::uint64_t* words, Partial partial) {
    const auto parts = bit_cast<Parts>(partial);
    OPDOCK_UNROLL
    for (int word = 0; word < kWords; ++word) atomic_exchange(words + word, kWritten | parts[word]);
  }

  OPDOCK_GPU static Partial await(const std::uint64_t* words) {
    Parts parts;
    for (std::uint64_t written = 0; written == 0;) {
      written = kWritten;
      OPDOCK_UNROLL
      for (int word = 0; word < kWords; ++word) {
        const std::uint64_t seen = atomic_load(words + word);
        parts[word] = static_cast<std::uint32_t>(seen);
        written &= seen;
      }
    }
    return bit_cast<Partial>(parts);
  }

  std::uint64_t* words_;
};

}  // namespace opdock::gpu::folding
