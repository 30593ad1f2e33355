// The primitives of CUDA and of HIP.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/gpu/basics.hpp>

namespace opdock::gpu::target {

#ifdef __HIPCC__
// ---- HIP ----
#define OPDOCK_IN_PLACE_PARAMETER

inline int launch_kernel(const void* code, unsigned blocks, int threads, void** parameters, void* stream) {
  return hipLaunchKernel(code, blocks, threads, parameters, 0, static_cast<hipStream_t>(stream));
}

OPDOCK_GPU int warp_size() { return warpSize; }
OPDOCK_GPU void sync_warp(int /*line*/) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
OPDOCK_GPU std::uint32_t shuffle(std::uint32_t word, int lane, int /*line*/) { return __shfl(word, lane); }
OPDOCK_GPU std::uint32_t shuffle_xor(std::uint32_t word, int mask, int /*line*/) { return __shfl_xor(word, mask); }
OPDOCK_GPU std::uint32_t shuffle_up(std::uint32_t word, int by, int /*line*/) { return __shfl_up(word, by); }
OPDOCK_GPU std::uint32_t shuffle_down(std::uint32_t word, int by, int /*line*/) { return __shfl_down(word, by); }
OPDOCK_GPU std::uint64_t ballot(bool vote, int /*line*/) { return __ballot(vote); }

template <class Word>
OPDOCK_GPU Word atomic_min(Word* address, Word value) {
  return __hip_atomic_fetch_min(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
template <class Word>
OPDOCK_GPU Word atomic_max(Word* address, Word value) {
  return __hip_atomic_fetch_max(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

OPDOCK_GPU float from_float16(std::uint16_t bits) { return bit_cast<_Float16>(bits); }
OPDOCK_GPU std::uint16_t to_float16(float value) {
  // Left alone, the compiler merges this with the operation before it, which then rounds differently.
  asm("" : "+v"(value));
  return bit_cast<std::uint16_t>(static_cast<_Float16>(value));
}
#else
// ---- CUDA ----
#define OPDOCK_IN_PLACE_PARAMETER __grid_constant__

inline int launch_kernel(const void* code, unsigned blocks, int threads, void** parameters, void* stream) {
  return cudaLaunchKernel(code, blocks, threads, parameters, 0, static_cast<cudaStream_t>(stream));
}

inline constexpr unsigned kAllLanes = ~0U;

OPDOCK_GPU int warp_size() { return 32; }
OPDOCK_GPU void sync_warp(int /*line*/) { __syncwarp(); }
OPDOCK_GPU std::uint32_t shuffle(std::uint32_t word, int lane, int /*line*/) {
  return __shfl_sync(kAllLanes, word, lane);
}
OPDOCK_GPU std::uint32_t shuffle_xor(std::uint32_t word, int mask, int /*line*/) {
  return __shfl_xor_sync(kAllLanes, word, mask);
}
OPDOCK_GPU std::uint32_t shuffle_up(std::uint32_t word, int by, int /*line*/) {
  return __shfl_up_sync(kAllLanes, word, by);
}
OPDOCK_GPU std::uint32_t shuffle_down(std::uint32_t word, int by, int /*line*/) {
  return __shfl_down_sync(kAllLanes, word, by);
}
OPDOCK_GPU std::uint64_t ballot(bool vote, int /*line*/) { return __ballot_sync(kAllLanes, vote); }

template <class Word>
OPDOCK_GPU Word atomic_min(Word* address, Word value) {
  return atomicMin(address, value);
}
template <class Word>
OPDOCK_GPU Word atomic_max(Word* address, Word value) {
  return atomicMax(address, value);
}

// The instructions themselves, since the headers of the half types take long to compile.
OPDOCK_GPU float from_float16(std::uint16_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
OPDOCK_GPU std::uint16_t to_float16(float value) {
  std::uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#if __CUDA_ARCH__ >= 800
#define OPDOCK_GPU_ROUNDS_TO_BFLOAT16
OPDOCK_GPU std::uint16_t to_bfloat16(float value) {
  std::uint16_t bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif
#endif

// ---- Both ----

/// The blocks that a multiprocessor must hold at once; 0 leaves it to the compiler. With a number, nvcc neither takes
/// more registers than that allows, nor spills to fit in more blocks. HIP would read it as warps.
template <class Kernel>
inline constexpr int kResidentBlocksOf = 0;
#ifndef __HIPCC__
template <class Kernel>
  requires requires { Kernel::kResidentBlocks; }
inline constexpr int kResidentBlocksOf<Kernel> = Kernel::kResidentBlocks;
#endif

template <class Kernel>
__global__ __launch_bounds__(kThreadsOf<Kernel>,
                             kResidentBlocksOf<Kernel>) void run(const OPDOCK_IN_PLACE_PARAMETER Kernel kernel,
                                                                 const std::int64_t first_block) {
  const std::int64_t block = first_block + blockIdx.x;
  const Thread thread{block, block * kThreadsOf<Kernel> + threadIdx.x, static_cast<int>(threadIdx.x), warp_size()};
  if constexpr (HasShared<Kernel>) {
    using Shared = typename Kernel::Shared;
    __shared__
        __attribute__((aligned(alignof(Shared) > 16 ? alignof(Shared) : 16))) unsigned char bytes[sizeof(Shared)];
    kernel(thread, *reinterpret_cast<Shared*>(bytes));
  } else {
    kernel(thread);
  }
}
#undef OPDOCK_IN_PLACE_PARAMETER

template <class Kernel>
const void* code_of() {
  return reinterpret_cast<const void*>(&run<Kernel>);
}

template <class Members>
int start(Entry entry, const Members* kernel, Grid grid) {
  std::array<void*, 2> parameters{const_cast<Members*>(kernel), &grid.first_block};
  return launch_kernel(entry.code, grid.blocks, entry.threads, parameters.data(), grid.stream);
}

OPDOCK_GPU void sync_block(int /*line*/) { __syncthreads(); }
OPDOCK_GPU void fence() { __threadfence(); }
OPDOCK_GPU void fence_for_host() { __threadfence_system(); }
OPDOCK_GPU void note_access(const void* /*address*/, std::size_t /*bytes*/) {}

template <class Word>
OPDOCK_GPU Word atomic_add(Word* address, Word value) {
  return atomicAdd(address, value);
}
template <class Word>
OPDOCK_GPU Word atomic_exchange(Word* address, Word value) {
  return atomicExch(address, value);
}
template <class Word>
OPDOCK_GPU Word atomic_compare_and_swap(Word* address, Word expected, Word value) {
  return atomicCAS(address, expected, value);
}

OPDOCK_GPU std::uint32_t high_product(std::uint32_t a, std::uint32_t b) { return __umulhi(a, b); }
OPDOCK_GPU std::uint64_t high_product(std::uint64_t a, std::uint64_t b) { return __umul64hi(a, b); }
OPDOCK_GPU int count_ones(std::uint64_t bits) { return static_cast<int>(__popcll(bits)); }

}  // namespace opdock::gpu::target
