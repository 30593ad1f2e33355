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

/// A pack as it travels. Compilers split an access to narrow elements, but keep one to words whole.
template <class T, int N>
struct Packed {
  using Word = std::conditional_t<(sizeof(T) < 4), Bits<(sizeof(T) * N < 4 ? sizeof(T) * N : 4)>, std::uint32_t>;
  static constexpr int kWords = sizeof(T) * N / sizeof(Word);  // NOLINT(bugprone-sizeof-expression)
  static constexpr int kPerWord = N / kWords;
#ifdef __HIPCC__
  // Only a vector keeps clang from merging a part of the access with a narrow one in another branch.
  typedef Word Whole __attribute__((vector_size(sizeof(Word) * kWords), aligned(alignof(Pack<Word, kWords>))));
#else
  using Whole = Pack<Word, kWords>;
#endif

  Pack<Word, kWords> words;

  /// The thread waits for a load here, so start the others first.
  OPDOCK_GPU T at(int item) const {
    if constexpr (kPerWord <= 1) {
      return bit_cast<Pack<T, N>>(words)[item];
    } else {
      return bit_cast<T>(static_cast<Bits<sizeof(T)>>(words[item / kPerWord] >> shift(item)));
    }
  }
  OPDOCK_GPU Pack<T, N> unpack() const {
    Pack<T, N> pack;
    OPDOCK_UNROLL
    for (int item = 0; item < N; ++item) pack[item] = at(item);
    return pack;
  }

  OPDOCK_GPU static Packed of(const Pack<T, N>& pack) {
    if constexpr (kPerWord <= 1) {
      return {bit_cast<Pack<Word, kWords>>(pack)};
    } else {
      Packed packed{};
      OPDOCK_UNROLL
      for (int item = 0; item < N; ++item) {
        packed.words[item / kPerWord] |= static_cast<Word>(bit_cast<Bits<sizeof(T)>>(pack[item])) << shift(item);
      }
      return packed;
    }
  }

  OPDOCK_GPU static Packed load(const T* from) {
    target::note_access(from, sizeof(Packed));
    const Whole whole = *reinterpret_cast<const Whole*>(from);
    Packed packed;  // As an argument of bit_cast, a vector would lose its stated alignment.
    __builtin_memcpy(&packed, &whole, sizeof packed);
    return packed;
  }

  /// See `gather_pack`.
  OPDOCK_GPU static Packed gather(const T* from, std::int64_t stride, int count) {
    if (stride == 1 && count == N && is_aligned(from, alignof(Packed))) [[likely]]
      return load(from);
    Pack<T, N> pack;
    OPDOCK_UNROLL
    for (int item = 0; item < N; ++item) {
      pack[item] = *from;
      from += item + 1 < count ? stride : 0;
    }
    return of(pack);
  }

 private:
  OPDOCK_GPU static constexpr int shift(int item) { return item % (4 / sizeof(T)) * 8 * sizeof(T); }
};

/// `from` is aligned as the pack is.
template <int N, class T>
OPDOCK_GPU Pack<T, N> load_pack(const T* from) {
  return Packed<T, N>::load(from).unpack();
}

template <class T, int N>
OPDOCK_GPU void store_pack(T* to, const Pack<T, N>& pack) {
  target::note_access(to, sizeof(pack));
  using Whole = typename Packed<T, N>::Whole;
  *reinterpret_cast<Whole*>(to) = bit_cast<Whole>(Packed<T, N>::of(pack));
}

/// The first `count` > 0 elements of a pack, from any address and `stride` elements apart. The rest repeat the last.
template <int N, class T>
OPDOCK_GPU Pack<T, N> gather_pack(const T* from, std::int64_t stride, int count) {
  return Packed<T, N>::gather(from, stride, count).unpack();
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
