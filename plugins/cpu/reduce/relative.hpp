// Sums that cannot overflow, because their terms are taken relative to the leading element.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "reduce/sweeps.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// A vector of partials, each a total and the reference to which its terms are relative, stored side by side.
template <class T>
struct RelativeTotals {
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;
  static constexpr std::int64_t kPartialBytes = 2 * sizeof(T);
  static constexpr std::int64_t kMostPartials = kGroupBytes / kPartialBytes;

  Vec<T> total;
  Vec<T> reference;

  static OPDOCK_LANEWISE RelativeTotals read(const void* partials, std::int64_t index, auto... left) {
    const T* const from = static_cast<const T*>(partials) + 2 * index;
    const Vec<T> low = load(from, std::min(2 * left, kLanes)...);
    const Vec<T> high = load(from + kLanes, std::max<std::int64_t>(2 * left - kLanes, 0)...);
    return {even_lanes(low, high), odd_lanes(low, high)};
  }

  OPDOCK_LANEWISE void write(void* partials, std::int64_t index, auto... left) const {
    T* const to = static_cast<T*>(partials) + 2 * index;
    store(to, Vec<T>(hn::InterleaveWholeLower(TagOf<T>(), total.raw, reference.raw)), std::min(2 * left, kLanes)...);
    store(to + kLanes, Vec<T>(hn::InterleaveWholeUpper(TagOf<T>(), total.raw, reference.raw)),
          std::max<std::int64_t>(2 * left - kLanes, 0)...);
  }
};

/// The Reducer of a statistic of T whose partials are RelativeTotals. A `Law` is made from the settings, and has
/// - `measure<Sweep>(leaf, totals, references)`;
/// - `Leading`, the operation that picks one of two references, and `factor(own, leading)`, which rescales a total;
/// - `is_regular(reference)`: where it is not, it is itself the result; and `result(total, reference)`.
template <class Law, class T>
class RelativeReduction {
  using Totals = RelativeTotals<T>;

  static OPDOCK_LANEWISE Totals regular(Vec<T> total, Vec<T> reference) {
    return {where(Law::is_regular(reference), total, Vec<T>(0)), reference};
  }

  template <class Sweep>
  static void measure(const Leaf& leaf, void* partials) {
    std::array<T, Totals::kMostPartials> totals;
    std::array<T, Totals::kMostPartials> references;
    Law(leaf.settings).template measure<Sweep>(leaf, totals.data(), references.data());
    for_each_vector<T>(Sweep::count(leaf), [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      regular(load(&totals[index], left...), load(&references[index], left...)).write(partials, index, left...);
    });
  }

  static void merge(void* partials, const void* later, std::int64_t count, const void* settings) {
    const Law law(settings);
    for_each_vector<T>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      const Totals a = Totals::read(partials, index, left...);
      const Totals b = Totals::read(later, index, left...);
      const Vec<T> leading = Law::Leading::combine(a.reference, b.reference);
      regular(a.total * law.factor(a.reference, leading) + b.total * law.factor(b.reference, leading), leading)
          .write(partials, index, left...);
    });
  }

  static void finish(void* partials, std::int64_t count, std::int64_t /*reduced_count*/, const void* settings) {
    const Law law(settings);
    for_each_vector<T>(count, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      const auto [total, reference] = Totals::read(partials, index, left...);
      const Mask<T> regular = Law::is_regular(reference) & (total > 0);
      const Vec<T> result = where(regular, law.result(where(regular, total, Vec<T>(1)), reference), reference);
      Totals{result, result}.write(partials, index, left...);
    });
  }

 public:
  static constexpr Reducer kReducer{.input = dtype_of<T>,
                                    .output = dtype_of<T>,
                                    .partial_bytes = Totals::kPartialBytes,
                                    .cost = Law::kCost,
                                    .ordered = false,
                                    .along = measure<Rows>,
                                    .across = measure<Columns>,
                                    .merge = merge,
                                    .finish = finish,
                                    .copy = copy_tile};
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
