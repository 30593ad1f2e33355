// The elements of one result that a thread holds at once, and what a reduction does with them.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/gpu/elements.hpp>
#include <type_traits>

#include "reduce/loads.hpp"

namespace opdock::gpu::folding {

/// One to `Depth` groups of neighbours, in rising order of position. `Get` gives a `Group`, which is a std::array.
template <int Depth, class Group, class Get>
struct Batch {
  using Element = typename Group::value_type;
  static constexpr int kDepth = Depth;
  static constexpr int kWidth = std::tuple_size_v<Group>;

  Get group;
  int groups;
  std::int64_t first_position;
  int group_distance;

  OPDOCK_GPU int size() const { return groups * kWidth; }
  OPDOCK_GPU Element front() const { return group(0)[0]; }
  OPDOCK_GPU std::int64_t position(unsigned index) const {
    return first_position + (index / kWidth * group_distance + index % kWidth);
  }

  /// Calls `visit(element, index)`.
  template <class Visit>
  OPDOCK_GPU void each(Visit visit) const {
    for_first<Depth>(groups, [&](int number) {
      const Group elements = group(number);
      OPDOCK_UNROLL
      for (int item = 0; item < kWidth; ++item) visit(elements[item], number * kWidth + item);
    });
  }

  /// The batch whose groups `get` gives.
  template <class Other>
  OPDOCK_GPU auto with(Other get) const {
    return Batch<Depth, decltype(get(0)), Other>{get, groups, first_position, group_distance};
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
