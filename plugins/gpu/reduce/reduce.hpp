// The one kernel behind every reduction: any dimensions and strides, and the same bits in every run.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/gpu/kernel.hpp>
#include <type_traits>

#include "reduce/batch.hpp"
#include "reduce/collectives.hpp"
#include "reduce/walk.hpp"

namespace opdock::gpu::folding {

/// How many loads of `bytes` a thread starts at once.
template <class F>
constexpr int depth_for(int bytes) {
  if constexpr (requires { F::kDepth; }) {
    return F::kDepth;
  } else {
    return bytes <= 2 ? 16 : std::clamp(64 / bytes, 4, 8);
  }
}

/// Each load takes `Along` elements of one result, or one element of `Across` results.
template <Fold F, class T, int Along = 1, int Across = 1>
struct Reduce {
  using Partial = typename F::Partial;
  struct Partials {
    Partial of[Across];
  };
  static constexpr int kThreads = kReductionThreads;
  /// Large partials need more registers.
  static constexpr int kResidentBlocks =
      sizeof(Partials) > 32 || (sizeof(Partial) >= 16 && sizeof(T) >= 8) ? 2 : kResidentReductionBlocks;
  static constexpr int kDepth = depth_for<F>(Along * Across * sizeof(T));
  static constexpr Abilities::Load kLoad{Along * Across, kDepth};
  struct Shared {
    TeamMemory<Partials, kThreads> memory;
  };

  Walk walk;
  F fold;

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const Divider::Result block = walk.blocks_per_split.divide(thread.block);
    const std::int64_t group = block.remainder * (kThreads >> walk.team.size_bits()) + walk.team.number(thread);
    const bool is_idle = group >= walk.group_count;
    const auto offsets = walk.groups.at(is_idle ? 0 : group);
    const int member = walk.team.member(thread);

    Partials partials;
    OPDOCK_UNROLL
    for (Partial& partial : partials.of) partial = F::identity();
    const Divider::Result split = walk.pieces_per_run.divide(block.quotient);
    const std::int64_t first_run = split.quotient * walk.runs_per_split;
    const int runs =
        is_idle ? 0 : static_cast<int>(std::min<std::int64_t>(walk.runs_per_split, walk.run_count - first_run));
    const T* const input = static_cast<const T*>(walk.input) + offsets[0];
    OPDOCK_NO_UNROLL
    for (int run = member >> walk.crew_bits; run < runs; run += walk.team.size() >> walk.crew_bits) {
      add_piece(partials, input + walk.runs.at(first_run + run)[0], split.remainder * walk.piece_loads,
                member & ((1 << walk.crew_bits) - 1));
    }

    partials =
        team_reduce<Receivers::first_member>(thread, walk.team, shared.memory, partials, [](Partials a, Partials b) {
          OPDOCK_UNROLL
          for (int column = 0; column < Across; ++column) a.of[column] = F::merge(a.of[column], b.of[column]);
          return a;
        });
    if (member == 0 && !is_idle) store(partials, walk.first_result + offsets[1], block.quotient);
  }

 private:
  /// Adds the share that `hand`, of a crew, has in the piece of `run` that starts with the load `first`.
  OPDOCK_GPU void add_piece(Partials& partials, const T* run, std::int64_t first, int hand) const {
    const int crew = 1 << walk.crew_bits;
    // The elements before the first whole pack.
    const auto head = static_cast<int>(-reinterpret_cast<std::uintptr_t>(run) / sizeof(T) % Along);
    const std::int64_t loads = static_cast<std::uint64_t>(walk.run_length - head) / Along;
    if constexpr (Along > 1) {
      const int loose = first == 0 ? static_cast<int>(walk.run_length - loads * Along) : 0;
      OPDOCK_NO_UNROLL
      for (int end = hand; end < loose; end += crew) {
        const std::int64_t position = end + (end < head ? 0 : loads * Along);
        add<1, 1>(partials, Loads<T, 1, 1>(run + position, 0, 1), 1, position);
      }
    }
    const auto in_piece = static_cast<int>(std::min<std::int64_t>(loads - first, walk.piece_loads));
    std::int64_t position = head + (first + hand) * Along;
    const std::int64_t stride = Along > 1 ? 1 : walk.run_stride;
    const std::int64_t step = crew * Along * stride;
    const T* from = run + position * stride;
    OPDOCK_NO_UNROLL
    for (int left = (in_piece - hand + crew - 1) >> walk.crew_bits; left > 0; left -= kDepth) {
      const int count = std::min(left, int{kDepth});
      add<Along, kDepth>(partials, Loads<T, Along * Across, kDepth>(from, step, count), count, position);
      from += kDepth * step;
      position += kDepth * Along * crew;
    }
  }

  template <int Width, int Depth, class Loaded>
  OPDOCK_GPU void add(Partials& partials, const Loaded& loads, int count, std::int64_t position) const {
    using Group = std::array<T, Width>;
    OPDOCK_UNROLL
    for (int column = 0; column < Across; ++column) {
      const auto group = [&](int load) -> Group {
        if constexpr (Across > 1) {
          return {loads[load][column]};
        } else {
          return loads[load];
        }
      };
      const Batch<Depth, Group, decltype(group)> batch{group, count, position, Width << walk.crew_bits};
      partials.of[column] = F::merge(partials.of[column], fold_batch(fold, batch));
    }
  }

  OPDOCK_GPU void store(Partials partials, std::int64_t result, std::int64_t split) const {
    // Moving the partials up keeps them in registers, with one copy of the code that finishes them.
    OPDOCK_NO_UNROLL
    for (int column = 0; column < Across; ++column, result += walk.result_stride) {
      if (walk.partials != nullptr) {
        static_cast<Partial*>(walk.partials)[result * walk.splits + split] = partials.of[0];
      } else {
        fold.store(result, partials.of[0]);
      }
      OPDOCK_UNROLL
      for (int later = 1; later < Across; ++later) partials.of[later - 1] = partials.of[later];
    }
  }
};

/// Reads the partials of an earlier pass.
template <Fold F>
struct Merging {
  using Partial = typename F::Partial;
  F whole;

  OPDOCK_GPU static Partial identity() { return F::identity(); }
  OPDOCK_GPU static Partial merge(Partial a, Partial b) { return F::merge(a, b); }
  OPDOCK_GPU Partial read(Partial partial) const { return partial; }
  OPDOCK_GPU void store(std::int64_t index, Partial partial) const { whole.store(index, partial); }
};

/// With `partials`, nothing is stored, and `reduce` returns the partial of each result.
enum class Yield : std::uint8_t { results, partials };

/// Reduces the dimensions `reduced` of `input`, whose elements are T. Results are numbered in row-major order.
template <class T, Fold F>
Tensor reduce(const Queue& queue, const Tensor& input, DimSet reduced, const F& fold, Yield yield = Yield::results) {
  using Partial = typename F::Partial;
  // Single loads of eight bytes already fill the memory's bandwidth, and a slow fold has no use for it.
  constexpr bool kPacks = sizeof(T) < 8 && !requires { F::kDepth; };
  constexpr int kAlong = kPacks ? kPackSize<T> : 1;
  constexpr int kAcross = std::min(kAlong, sizeof(Partial) <= 4 ? 8 : 4);
  using Single = Reduce<F, T>;
  using AlongRun = Reduce<F, T, kAlong>;
  using AcrossResults = Reduce<F, T, 1, kAcross>;
  using Merge = Reduce<Merging<F>, Partial>;

  const auto prepare = [&](Pass& pass) {
    if (pass.walk().splits > 1 || yield == Yield::partials) pass.keep_partials(queue, sizeof(Partial));
  };
  Pass pass(queue, input, reduced, requires { F::kOrdered; },
            {Single::kLoad, AlongRun::kLoad, AcrossResults::kLoad, sizeof(T)});
  prepare(pass);
  const Single kernel{pass.walk(), fold};
  const std::array<Entry, 3> by_access{entry_of<Single>(), entry_of<AlongRun>(), entry_of<AcrossResults>()};
  queue.launch(pass.blocks(), by_access[static_cast<int>(pass.access())], &kernel);
  while (pass.walk().splits > 1) {
    Pass next(queue, pass, {Merge::kLoad, Merge::kLoad, Merge::kLoad, sizeof(Partial)});
    prepare(next);
    queue.launch(next.blocks(), Merge{next.walk(), {fold}});
    pass = next;
  }
  return pass.partials();
}

}  // namespace opdock::gpu::folding
