// Reductions and scans over the threads of a team, for any trivially copyable value.
//
// Every thread of the block makes the same call. The order of the merges follows from the team and the warp's size
// alone. `memory` is free again on return, and is not touched by teams within a warp.
#pragma once

#include <cstdint>
#include <opdock/gpu/threads.hpp>

#include "reduce/team.hpp"

namespace opdock::gpu {

/// A member of a kernel's `Shared`.
template <class T, int Threads = 256>
struct TeamMemory {
  T slots[Threads];
};

enum class Receivers : std::uint8_t { all, first_member };

/// Merges the team's values. If `merge` is commutative, all receivers get the same bits.
template <Receivers To = Receivers::all, class T, int Threads, class Merge>
OPDOCK_GPU T team_reduce(Thread thread, Team team, TeamMemory<T, Threads>& memory, T value, Merge merge) {
  int distance = team.spacing();
  OPDOCK_NO_UNROLL
  for (; distance < team.span() && distance < thread.lanes; distance *= 2) {
    value = merge(value, shuffle_xor(value, distance));
  }
  if (distance == team.span()) return value;

  memory.slots[thread.index] = value;
  sync_block();
  if (To == Receivers::all || team.member(thread) == 0) {
    const int first = thread.index & ~(team.span() - team.spacing());
    value = memory.slots[first];
    OPDOCK_NO_UNROLL
    for (int peer = distance; peer < team.span(); peer += distance) value = merge(value, memory.slots[first + peer]);
  }
  sync_block();
  return value;
}

template <class T>
struct Scanned {
  T before;  ///< of the members before this one
  T total;   ///< of them all
};

/// `merge(earlier, later)` need not be commutative.
template <class T, int Threads, class Merge>
OPDOCK_GPU Scanned<T> team_scan(Thread thread, Team team, TeamMemory<T, Threads>& memory, T value, T identity,
                                Merge merge) {
  // The bits of a thread's index that tell apart the members within a warp.
  const int in_warp = (team.span() - team.spacing()) & (thread.lanes - 1);
  const int place = thread.index & in_warp;
  int distance = team.spacing();
  OPDOCK_NO_UNROLL
  for (; distance <= in_warp; distance *= 2) {
    const T earlier = shuffle_up(value, distance);
    if (place >= distance) value = merge(earlier, value);
  }
  Scanned<T> scanned{identity, value};
  if (in_warp != 0) {
    const T earlier = shuffle_up(value, team.spacing());
    if (place != 0) scanned.before = earlier;
    scanned.total = shuffle(value, thread.lane() | in_warp);
  }
  if (distance == team.span()) return scanned;

  memory.slots[thread.index] = scanned.total;
  sync_block();
  const int first = thread.index & ~(team.span() - team.spacing());
  T earlier_warps = identity;
  scanned.total = memory.slots[first];
  OPDOCK_NO_UNROLL
  for (int peer = first + distance; peer < first + team.span(); peer += distance) {
    if (peer == thread.index - place) earlier_warps = scanned.total;
    scanned.total = merge(scanned.total, memory.slots[peer]);
  }
  sync_block();
  return {merge(earlier_warps, scanned.before), scanned.total};
}

}  // namespace opdock::gpu
