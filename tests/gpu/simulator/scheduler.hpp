// Runs a GPU kernel on the calling thread: blocks, warps and lanes one after another, each in a shuffled order. A warp
// runs on until it needs the others, so that whatever a missing barrier would let happen does happen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/gpu/basics.hpp>

namespace opdock::gpu::sim {

struct Program {
  void (*run)(const void* members, const Thread& thread, void* shared);
  std::size_t shared_bytes;
};

/// Returns a status as the vendor's functions do.
int run_grid(const Program& program, const void* members, int threads, const Grid& grid);
/// Likewise on the grid's stream, which may be capturing, with a copy of the members' `bytes`.
int enqueue_grid(const Program& program, const void* members, std::size_t bytes, int threads, const Grid& grid);

// The rest is for the running kernel.

enum class Meeting : std::uint8_t {
  exit,
  sync_block,
  sync_warp,
  ballot,
  shuffle,
  shuffle_xor,
  shuffle_up,
  shuffle_down
};

struct Place {
  Meeting meeting;
  int line;

  bool operator==(const Place&) const = default;
};

/// Waits for the block or the warp, and returns the answer to a ballot or a shuffle.
std::uint64_t meet(Place place, std::uint32_t word = 0, int operand = 0);

int warp_size();

/// Fails the launch unless a GPU could make this access in one instruction, or in several of 16 bytes.
void note_access(const void* address, std::size_t bytes);

}  // namespace opdock::gpu::sim
