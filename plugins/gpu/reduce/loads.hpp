// Loads that are all under way before the first is used, which is what keeps a GPU's memory busy.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/gpu/pack.hpp>
#include <type_traits>

namespace opdock::gpu::folding {

/// Hides where a 32-bit value came from, so that the compiler moves no work on it to before this point.
template <class Word>
OPDOCK_GPU void forget_origin([[maybe_unused]] Word& word) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(word));
#elif defined(__HIP_DEVICE_COMPILE__)
  asm volatile("" : "+v"(word));
#endif
}

/// Calls `visit(index)` for each index below `count`, in a loop that is unrolled `Most` times.
template <int Most, class Visit>
OPDOCK_GPU void for_first(int count, Visit visit) {
  // Many comparisons that one loop kept for the next would crowd out the data.
  if constexpr (Most > 8) forget_origin(count);
  OPDOCK_UNROLL
  for (int index = 0; index < Most; ++index) {
    if (index % 4 == 0 && index >= count) break;
    if (index < count) visit(index);
  }
}

/// Up to `Depth` loads of `Width` neighbours each.
template <class T, int Width, int Depth>
class Loads {
 public:
  /// Loads the first `count`, which lie `step` elements apart. The others are zero.
  OPDOCK_GPU Loads(const T* from, std::int64_t step, int count) {
    for_first<Depth>(count, [&](int load) {
      if constexpr (Width > 1) {
        raw_[load] = Packed<T, Width>::load(from);
      } else if constexpr (kIsNarrow) {
        raw_[load] = bit_cast<Bits<sizeof(T)>>(*from);
      } else {
        raw_[load] = *from;
      }
      from += step;
    });
    if constexpr (kIsNarrow) {
      OPDOCK_UNROLL
      for (std::uint32_t& word : raw_) forget_origin(word);
    }
  }

  OPDOCK_GPU std::array<T, Width> operator[](int load) const {
    if constexpr (Width > 1) {
      std::array<T, Width> elements;
      OPDOCK_UNROLL
      for (int item = 0; item < Width; ++item) elements[item] = raw_[load].at(item);
      return elements;
    } else if constexpr (kIsNarrow) {
      return {bit_cast<T>(static_cast<Bits<sizeof(T)>>(raw_[load]))};
    } else {
      return {raw_[load]};
    }
  }

 private:
  // A narrow element has a word to itself: to join two would wait for each load in turn.
  static constexpr bool kIsNarrow = Width == 1 && sizeof(T) < 4;
  std::conditional_t<(Width > 1), Packed<T, Width>, std::conditional_t<kIsNarrow, std::uint32_t, T>> raw_[Depth]{};
};

}  // namespace opdock::gpu::folding
