// The primitives of GPU kernels on the simulator. One thread runs at a time, so atomics are plain operations.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <opdock/gpu/basics.hpp>
#include <utility>

#include "simulator/scheduler.hpp"

namespace opdock::gpu::target {

template <class Kernel>
const void* code_of() {
  static constexpr sim::Program kProgram{
      .run =
          [](const void* members, const Thread& thread, [[maybe_unused]] void* shared) {
            const auto& kernel = *static_cast<const Kernel*>(members);
            if constexpr (HasShared<Kernel>) {
              kernel(thread, *static_cast<Kernel::Shared*>(shared));
            } else {
              kernel(thread);
            }
          },
      .shared_bytes = []() -> std::size_t {
        if constexpr (HasShared<Kernel>) return sizeof(typename Kernel::Shared);
        return 0;
      }()};
  return &kProgram;
}

template <class Members>
int start(Entry entry, const Members* kernel, Grid grid) {
  return sim::enqueue_grid(*static_cast<const sim::Program*>(entry.code), kernel, sizeof(Members), entry.threads, grid);
}

using sim::note_access;
using sim::warp_size;

inline void sync_block(int line) { sim::meet({sim::Meeting::sync_block, line}); }
inline void sync_warp(int line) { sim::meet({sim::Meeting::sync_warp, line}); }
inline std::uint64_t ballot(bool vote, int line) { return sim::meet({sim::Meeting::ballot, line}, vote ? 1 : 0); }
inline std::uint32_t shuffle(std::uint32_t word, int lane, int line) {
  return sim::meet({sim::Meeting::shuffle, line}, word, lane & (warp_size() - 1));
}
inline std::uint32_t shuffle_xor(std::uint32_t word, int mask, int line) {
  return sim::meet({sim::Meeting::shuffle_xor, line}, word, mask);
}
inline std::uint32_t shuffle_up(std::uint32_t word, int by, int line) {
  return sim::meet({sim::Meeting::shuffle_up, line}, word, by);
}
inline std::uint32_t shuffle_down(std::uint32_t word, int by, int line) {
  return sim::meet({sim::Meeting::shuffle_down, line}, word, by);
}

inline void fence() {}
inline void fence_for_host() {}

template <class Word>
Word atomic_exchange(Word* address, Word value) {
  return std::exchange(*address, value);
}
template <class Word>
Word atomic_add(Word* address, Word value) {
  return std::exchange(*address, *address + value);
}
template <class Word>
Word atomic_min(Word* address, Word value) {
  return atomic_exchange(address, std::min(*address, value));
}
template <class Word>
Word atomic_max(Word* address, Word value) {
  return atomic_exchange(address, std::max(*address, value));
}
template <class Word>
Word atomic_compare_and_swap(Word* address, Word expected, Word value) {
  return atomic_exchange(address, *address == expected ? value : *address);
}

inline std::uint32_t high_product(std::uint32_t a, std::uint32_t b) { return std::uint64_t{a} * b >> 32; }
inline std::uint64_t high_product(std::uint64_t a, std::uint64_t b) { return __uint128_t{a} * b >> 64; }
inline int count_ones(std::uint64_t bits) { return std::popcount(bits); }

inline float from_float16(std::uint16_t bits) { return bit_cast<_Float16>(bits); }
inline std::uint16_t to_float16(float value) { return bit_cast<std::uint16_t>(static_cast<_Float16>(value)); }

}  // namespace opdock::gpu::target
