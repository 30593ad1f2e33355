/* Philox4x32-10, the source of every random value: for C, C++, SIMD vectors and GPUs. See docs/random.md. */
#ifndef OPDOCK_PHILOX_H
#define OPDOCK_PHILOX_H

#include <opdock/types.h>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define OPDOCK_PHILOX_INLINE static __host__ __device__ __attribute__((always_inline)) inline
#else
#define OPDOCK_PHILOX_INLINE static __attribute__((always_inline)) inline
#endif

/* The whole product of the low halves of two numbers. */
OPDOCK_PHILOX_INLINE uint64_t opdock_low_product(uint64_t a, uint64_t b) { return (uint64_t)(uint32_t)a * (uint32_t)b; }

/* Block number `block` of the stream `state`. Each word is the low half of a 64-bit number, whose high half means
 * nothing. In C++ that may be a vector of such numbers, with its own opdock_low_product. */
#ifdef __cplusplus
template <class OpdockPhiloxWord>
#else
typedef uint64_t OpdockPhiloxWord;
#endif
OPDOCK_PHILOX_INLINE void opdock_philox_wide(OpdockRandomState state, OpdockPhiloxWord block, OpdockPhiloxWord* words) {
  uint64_t key0 = state.seed;
  uint64_t key1 = state.seed >> 32;
  words[0] = block;
  words[1] = block >> 32;
  words[2] = state.offset;
  words[3] = state.offset >> 32;
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (int turn = 0; turn < 10; ++turn, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
    const OpdockPhiloxWord first = opdock_low_product(words[0], 0xD2511F53);
    const OpdockPhiloxWord second = opdock_low_product(words[2], 0xCD9E8D57);
    words[0] = (second >> 32) ^ (words[1] ^ key0);
    words[1] = second;
    words[2] = (first >> 32) ^ (words[3] ^ key1);
    words[3] = first;
  }
}

/* Stores words 4 * block to 4 * block + 3 of the stream `state`. */
OPDOCK_PHILOX_INLINE void opdock_philox(OpdockRandomState state, uint64_t block, uint32_t* words) {
  uint64_t wide[4];
  opdock_philox_wide(state, block, wide);
  for (int word = 0; word < 4; ++word) words[word] = (uint32_t)wide[word];
}

#endif
