// The elements of one result that a thread holds at once, and what a reduction does with them.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/gpu/elements.hpp>
#include <opdock/gpu/pack.hpp>
#include <type_traits>

namespace opdock::gpu::folding {

/// Up to `Depth` loads of `Width` neighbours each. They all start before any is used, which keeps memory busy.
template <class T, int Width, int Depth>
class Loads {
 public:
  /// Loads the first `count`, which lie `step` elements apart.
  OPDOCK_GPU Loads(const T* from, std::int64_t step, int count) {
    OPDOCK_UNROLL
    for (int load = 0; load < Depth; ++load, from += step) {
      if (load >= count) continue;
      if constexpr (Width == 1) {
        raw_[load] = *from;
      } else {
        raw_[load] = load_pack<kWords>(reinterpret_cast<const std::uint32_t*>(from));
      }
    }
  }

  OPDOCK_GPU std::array<T, Width> operator[](int load) const { return bit_cast<std::array<T, Width>>(raw_[load]); }

 private:
  static constexpr int kWords = Width * sizeof(T) / 4;
  // Taking a pack apart would wait for it.
  std::conditional_t<Width == 1, T, Pack<std::uint32_t, kWords>> raw_[Depth]{};
};

/// One to `Depth` groups of `Width` elements, in rising order of position.
template <class T, int Width, int Depth>
struct Batch {
  T items[Depth][Width];
  int groups;
  std::int64_t first_position;
  int group_distance;

  OPDOCK_GPU int size() const { return groups * Width; }
  OPDOCK_GPU T front() const { return items[0][0]; }
  OPDOCK_GPU std::int64_t position(unsigned index) const {
    return first_position + (index / Width * group_distance + index % Width);
  }

  /// Calls `visit(element, index)`.
  template <class Visit>
  OPDOCK_GPU void each(Visit visit) const {
    OPDOCK_UNROLL
    for (int group = 0; group < Depth; ++group) {
      if (group > 0 && group >= groups) continue;
      OPDOCK_UNROLL
      for (int item = 0; item < Width; ++item) visit(items[group][item], group * Width + item);
    }
  }
};

/// One reduction, for several dtypes. A `Partial` is what it knows of some of the elements of one result.
///
/// `merge` is commutative, but for rounding. `read(element)` makes the partial of one element; where several are
/// quicker together, `fold(batch)` stands in for it. `store(index, partial)` writes a result.
template <class F>
concept Fold = requires {
  typename F::Partial;
  F::identity();
  F::merge(F::identity(), F::identity());
};

template <Fold F, class Elements>
OPDOCK_GPU typename F::Partial fold_batch(const F& fold, const Elements& batch) {
  if constexpr (requires { fold.fold(batch); }) {
    return fold.fold(batch);
  } else {
    auto partial = F::identity();
    batch.each([&](auto element, int index) {
      partial = index == 0 ? fold.read(element) : F::merge(partial, fold.read(element));
    });
    return partial;
  }
}

/// The bits of `value` that `mask` has.
template <class T>
OPDOCK_GPU T masked(T value, Bits<sizeof(T)> mask) {
  return bit_cast<T>(static_cast<Bits<sizeof(T)>>(bit_cast<Bits<sizeof(T)>>(value) & mask));
}
template <class T>
inline constexpr auto kSignBit = static_cast<Bits<sizeof(T)>>(std::uint64_t{1} << (8 * sizeof(T) - 1));

}  // namespace opdock::gpu::folding
