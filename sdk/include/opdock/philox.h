/* Philox4x32-10, the source of every random value: for C, C++, SIMD vectors and GPUs. See docs/random.md. */
#ifndef OPDOCK_PHILOX_H
#define OPDOCK_PHILOX_H

#include <opdock/types.h>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define OPDOCK_PHILOX_INLINE static __host__ __device__ __attribute__((always_inline)) inline
#else
#define OPDOCK_PHILOX_INLINE static __attribute__((always_inline)) inline
#endif

/* NOLINTBEGIN(modernize-avoid-c-style-cast,modernize-use-auto): this is C too */
OPDOCK_PHILOX_INLINE uint32_t opdock_high_product(uint32_t a, uint32_t b) { return (uint32_t)((uint64_t)a * b >> 32); }

/* Given the low and high halves of a block's number in words[0] and words[1], stores that block of the stream `state`
 * in all four. In C++ a word may be a vector of uint32_t, with its own opdock_high_product. */
#ifdef __cplusplus
template <class OpdockPhiloxWord>
#else
typedef uint32_t OpdockPhiloxWord;
#endif
OPDOCK_PHILOX_INLINE void opdock_philox_rounds(OpdockRandomState state, OpdockPhiloxWord* words) {
  uint32_t key0 = (uint32_t)state.seed;
  uint32_t key1 = (uint32_t)(state.seed >> 32);
  words[2] = (uint32_t)state.offset;
  words[3] = (uint32_t)(state.offset >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (int turn = 0; turn < 10; ++turn, key0 += 0x9E3779B9, key1 += 0xBB67AE85) {
    const OpdockPhiloxWord first = words[0];
    const OpdockPhiloxWord second = words[2];
    words[0] = opdock_high_product(second, 0xCD9E8D57) ^ words[1] ^ key0;
    words[1] = second * 0xCD9E8D57;
    words[2] = opdock_high_product(first, 0xD2511F53) ^ words[3] ^ key1;
    words[3] = first * 0xD2511F53;
  }
}

/* Stores words 4 * block to 4 * block + 3 of the stream `state`. */
OPDOCK_PHILOX_INLINE void opdock_philox(OpdockRandomState state, uint64_t block, uint32_t* words) {
  words[0] = (uint32_t)block;
  words[1] = (uint32_t)(block >> 32);
  opdock_philox_rounds(state, words);
}
/* NOLINTEND(modernize-avoid-c-style-cast,modernize-use-auto) */

#endif
