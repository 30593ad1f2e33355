// Neighbouring elements that one instruction loads or stores.
#pragma once

#include <cstdint>
#include <opdock/gpu/stored.hpp>
#include <opdock/gpu/target.hpp>
#include <type_traits>

namespace opdock::gpu {

/// The widest access of a thread.
inline constexpr int kPackBytes = 16;
template <class T>
inline constexpr int kPackSize = kPackBytes / sizeof(T);

/// `N` is a power of two. A pack stays in registers only if every index is known once loops are unrolled.
template <class T, int N = kPackSize<T>>
struct alignas(sizeof(T) * N < kPackBytes ? sizeof(T) * N : kPackBytes) Pack {
  T items[N];

  OPDOCK_ANYWHERE T& operator[](int index) { return items[index]; }
  OPDOCK_ANYWHERE const T& operator[](int index) const { return items[index]; }
};

namespace detail {

/// Compilers split an access to narrow elements, but keep one to words whole.
template <class P>
using WordsOf = std::conditional_t<(sizeof(P) <= 4), Bits<sizeof(P)>, Pack<std::uint32_t, (sizeof(P) + 3) / 4>>;

}  // namespace detail

/// `from` is aligned as the pack is.
template <int N, class T>
OPDOCK_GPU Pack<T, N> load_pack(const T* from) {
  target::note_access(from, sizeof(Pack<T, N>));
  const auto words = *reinterpret_cast<const detail::WordsOf<Pack<T, N>>*>(from);
  return bit_cast<Pack<T, N>>(words);
}

template <class T, int N>
OPDOCK_GPU void store_pack(T* to, const Pack<T, N>& pack) {
  using Words = detail::WordsOf<Pack<T, N>>;
  target::note_access(to, sizeof(Words));
  *reinterpret_cast<Words*>(to) = bit_cast<Words>(pack);
}

/// The first `count` > 0 elements of a pack, from any address and `stride` elements apart. The rest repeat the last.
template <int N, class T>
OPDOCK_GPU Pack<T, N> gather_pack(const T* from, std::int64_t stride, int count) {
  // Each branch ends in words, so that nothing here waits for the load: a thread's next one can start at once.
  using Words = detail::WordsOf<Pack<T, N>>;
  Words words;
  if (stride == 1 && count == N && is_aligned(from, alignof(Pack<T, N>))) [[likely]] {
    words = bit_cast<Words>(load_pack<N>(from));
  } else {
    Pack<T, N> pack;
    OPDOCK_UNROLL
    for (int item = 0; item < N; ++item) {
      pack[item] = item == 0 || (item < count && stride != 0) ? *from : pack[item > 0 ? item - 1 : 0];
      from += stride;
    }
    words = bit_cast<Words>(pack);
  }
  return bit_cast<Pack<T, N>>(words);
}

/// Stores the first `count` elements likewise.
template <class T, int N>
OPDOCK_GPU void scatter_pack(T* to, std::int64_t stride, int count, const Pack<T, N>& pack) {
  if (stride == 1 && count == N && is_aligned(to, alignof(Pack<T, N>))) [[likely]] {
    store_pack(to, pack);
    return;
  }
  OPDOCK_UNROLL
  for (int item = 0; item < N; ++item) {
    if (item < count) *to = pack[item];
    to += stride;
  }
}

/// How many of the `left` elements a pack of `N` holds.
template <int N>
OPDOCK_GPU int pack_count(std::int64_t left) {
  return left < N ? static_cast<int>(left) : N;
}

}  // namespace opdock::gpu
