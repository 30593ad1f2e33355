// What a kernel is, and the marks on its code. Any C++ compiler takes this file.
#pragma once

#include <cstdint>
#include <cstring>
#include <opdock/dims.hpp>
#include <type_traits>

// OPDOCK_GPU marks a function of device code, and OPDOCK_ANYWHERE one that the host may call too.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define OPDOCK_GPU __device__ __attribute__((always_inline)) inline
#define OPDOCK_ANYWHERE __host__ __device__ __attribute__((always_inline)) inline
#else
#define OPDOCK_GPU inline
#define OPDOCK_ANYWHERE inline
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define OPDOCK_UNROLL _Pragma("unroll")
#define OPDOCK_NO_UNROLL _Pragma("unroll 1")
#else
#define OPDOCK_UNROLL
#define OPDOCK_NO_UNROLL
#endif

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif

namespace opdock::gpu {

inline constexpr int kMinWarpSize = 32;
inline constexpr int kMaxWarpSize = 64;

/// Where a thread stands in its launch.
struct Thread {
  std::int64_t block;
  std::int64_t global;  ///< among all threads
  int index;            ///< in its block
  int lanes;            ///< in a warp

  OPDOCK_GPU int lane() const { return index & (lanes - 1); }
  OPDOCK_GPU int warp() const { return index >> (lanes == kMinWarpSize ? 5 : 6); }
};

/// The threads in each block of `Kernel`.
template <class Kernel>
inline constexpr int kThreadsOf = 256;
template <class Kernel>
  requires requires { Kernel::kThreads; }
inline constexpr int kThreadsOf<Kernel> = Kernel::kThreads;

template <class Kernel>
concept HasShared = requires { typename Kernel::Shared; };

/// A kernel without its type.
struct Entry {
  const void* code;
  int threads;
};

/// Blocks `first_block` and on of a launch.
struct Grid {
  std::int64_t first_block;
  unsigned blocks;
  int warp_size;
  void* stream;
};

/// What differs between compilers. Kernels use the wrappers in the other headers.
namespace target {
template <class Kernel>
const void* code_of();
/// Returns the vendor's status.
template <class Members>
int start(Entry entry, const Members* kernel, Grid grid);
}  // namespace target

template <class Kernel>
Entry entry_of() {
  static_assert(std::is_trivially_copyable_v<Kernel> && sizeof(Kernel) <= 4080,
                "a kernel is copied to the device as a launch's parameters, which hold 4 KiB");
  static_assert(kThreadsOf<Kernel> > 0 && kThreadsOf<Kernel> <= 1024 && kThreadsOf<Kernel> % kMaxWarpSize == 0,
                "a block has whole warps of either size, and at most 1024 threads");
  if constexpr (HasShared<Kernel>) {
    static_assert(std::is_trivially_copyable_v<typename Kernel::Shared> && sizeof(typename Kernel::Shared) <= 48 << 10,
                  "shared memory is plain bytes, and holds 48 KiB");
  }
  return {target::code_of<Kernel>(), kThreadsOf<Kernel>};
}

template <class To, class From>
OPDOCK_ANYWHERE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

}  // namespace opdock::gpu
