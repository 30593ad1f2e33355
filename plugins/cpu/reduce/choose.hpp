// The Reducer that finds where the first extreme element is. Its second output is that element.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>

#include "reduce/fold.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// `Op` is Max or Min.
template <template <class> class Op, class T>
class Choice {
  static constexpr bool kOfBools = std::is_same_v<T, bool>;
  using Lane = std::conditional_t<kOfBools, std::uint8_t, Computed<T>>;
  using Wide = std::conditional_t<std::is_integral_v<Lane>, std::int64_t, double>;
  static constexpr std::int64_t kLanes = Vec<Lane>::kLanes;
  /// A long row is folded in pieces, so that only one of them has to be searched.
  static constexpr std::int64_t kPiece = 32 * kLanes;
  static constexpr std::int64_t kBatch = 64;
  static constexpr std::int64_t kFewElements = 24;

  struct Partial {
    std::int64_t position;
    Wide value;
  };

  /// The first position of `wanted`. Only a bool may be missing, which gives `count` or more.
  template <class Element>
  static OPDOCK_LANEWISE std::int64_t find(const Element* data, std::int64_t count, Lane wanted) {
    const auto first = [&](auto matches) OPDOCK_INLINED {
      const auto first_in = [](Mask<Lane> found) OPDOCK_INLINED -> std::int64_t {
        return kOfBools && !any_lane(found) ? kLanes : hn::FindKnownFirstTrue(TagOf<Lane>(), found.raw);
      };
      if (count < kLanes) return first_in(matches(load_as<Lane>(data, count)));
      std::int64_t index = 0;
      const auto matches_at = [&](std::int64_t vector)
                                  OPDOCK_INLINED { return matches(load_as<Lane>(data + index + vector * kLanes)); };
      while (index + 4 * kLanes < count && !any_lane(matches_at(0) | matches_at(1) | matches_at(2) | matches_at(3))) {
        index += 4 * kLanes;
      }
      while (index + kLanes < count && !any_lane(matches(load_as<Lane>(data + index)))) index += kLanes;
      index = std::min(index, count - kLanes);
      return index + first_in(matches(load_as<Lane>(data + index)));
    };
    if (std::is_floating_point_v<Lane> && std::isnan(wanted)) [[unlikely]] {
      return first([](Vec<Lane> values) OPDOCK_INLINED { return isnan(values); });
    }
    return first([&](Vec<Lane> values) OPDOCK_INLINED { return values == wanted; });
  }

  static Partial choose_in_long_row(const T* row, std::int64_t length) {
    std::array<Lane, std::max(kLeafElements / kPiece, 4 * kLanes)> extremes;
    const std::int64_t whole = length / kPiece;
    const std::int64_t pieces = divide_up(length, kPiece);
    fold_rows<Op<Lane>, T>({row, kPiece, whole, kPiece, 0}, extremes.data());
    fold_rows<Op<Lane>, T>({row + whole * kPiece, 0, pieces - whole, length % kPiece, 0}, extremes.data() + whole);
    Lane extreme;
    fold_rows<Op<Lane>, Lane>({extremes.data(), 0, 1, pieces, 0}, &extreme);
    const std::int64_t start = find(extremes.data(), pieces, extreme) * kPiece;
    return {start + find(row + start, std::min(kPiece, length - start), extreme), extreme};
  }

  /// Vectors take longer to set up than this takes for a few elements.
  static Partial choose_one_by_one(const T* row, std::int64_t length, std::int64_t position) {
    Partial chosen{position, static_cast<Wide>(row[0])};
    for (std::int64_t index = 1; index < length; ++index) {
      const auto value = static_cast<Wide>(row[index]);
      if (Op<Wide>::beats(value, chosen.value)) chosen = {position + index, value};
    }
    return chosen;
  }

  /// Nothing beats the first true, or for the least the first false.
  static void search_bools(const Leaf& leaf, void* results) {
    constexpr Lane kUnbeaten = Op<Lane>::kLargest ? 1 : 0;
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      const std::int64_t found =
          find(static_cast<const T*>(leaf.data) + row * leaf.row_stride, leaf.columns, kUnbeaten);
      static_cast<Partial*>(results)[row] =
          found < leaf.columns ? Partial{leaf.position + found, kUnbeaten} : Partial{leaf.position, 1 - kUnbeaten};
    }
  }

  static bool are_unbeaten(const void* partials, std::int64_t count) {
    return std::ranges::all_of(std::span(static_cast<const Partial*>(partials), count),
                               [](Partial each) { return (each.value != 0) == Op<Lane>::kLargest; });
  }

  static void along(const Leaf& leaf, void* results) {
    if constexpr (kOfBools) {
      search_bools(leaf, results);
      return;
    }
    const auto [data, row_stride, rows, columns, position, settings] = leaf;
    auto* const partials = static_cast<Partial*>(results);
    const auto row_at = [&](std::int64_t row) { return static_cast<const T*>(data) + row * row_stride; };
    if constexpr (std::is_arithmetic_v<T>) {
      if (rows * columns <= kFewElements) {
        for (std::int64_t row = 0; row < rows; ++row) partials[row] = choose_one_by_one(row_at(row), columns, position);
        return;
      }
    }
    if (columns > 12 * kPiece) {
      for (std::int64_t row = 0; row < rows; ++row) {
        const Partial chosen = choose_in_long_row(row_at(row), columns);
        partials[row] = {position + chosen.position, chosen.value};
      }
      return;
    }
    const std::int64_t long_rows = columns > 4 * kPiece ? 1 : 4;
    const std::int64_t batch = columns > kPiece ? long_rows : kBatch;
    std::array<Lane, kBatch> extremes;
    for (std::int64_t first = 0; first < rows; first += batch) {
      const std::int64_t count = std::min(batch, rows - first);
      fold_rows<Op<Lane>, T>({row_at(first), row_stride, count, columns, 0}, extremes.data());
      for (std::int64_t row = 0; row < count; ++row) {
        partials[first + row] = {position + find(row_at(first + row), columns, extremes[row]), extremes[row]};
      }
    }
  }

  static void across(const Leaf& leaf, void* results) {
    using Row = hwy::MakeUnsigned<Lane>;
    const auto [data, row_stride, rows, columns, position, settings] = leaf;
    for_each_vector<Lane>(columns, [&](std::int64_t column, auto... left) OPDOCK_INLINED {
      const T* const top = static_cast<const T*>(data) + column;
      Vec<Lane> best = load_as<Lane>(top, left...);
      Vec<Row> best_row = 0;
      const auto note_row = [&](Mask<Lane> lanes, std::int64_t row) OPDOCK_INLINED {
        best_row = where(formula::math::mask_for<Row>(lanes), Vec<Row>(row), best_row);
      };
      // NaN is left to a second pass, so that each row waits for only one instruction of the row before.
      Mask<Lane> has_nan = isnan(best);
      for (std::int64_t row = 1; row < rows; ++row) {
        const Vec<Lane> values = load_as<Lane>(top + row * row_stride, left...);
        has_nan = has_nan | isnan(values);
        note_row(Op<Lane>::kLargest ? values > best : values < best, row);
        best = Leading<Lane, Op<Lane>::kLargest>::combine(values, best);
      }
      for (std::int64_t row = std::is_floating_point_v<Lane> && any_lane(has_nan) ? rows - 1 : -1; row >= 0; --row) {
        const Vec<Lane> values = load_as<Lane>(top + row * row_stride, left...);
        note_row(isnan(values), row);
        best = where(isnan(values), values, best);
      }
      std::array<Lane, kLanes> values;
      std::array<Row, kLanes> value_rows;
      store(values.data(), best);
      store(value_rows.data(), best_row);
      for (std::int64_t lane = 0; lane < std::min({kLanes, left...}); ++lane) {
        static_cast<Partial*>(results)[column + lane] = {position + static_cast<std::int64_t>(value_rows[lane]),
                                                         values[lane]};
      }
    });
  }

  /// Each partial is two lanes. They follow the verdict on the second, or in a tie that on the first.
  static void merge(void* partials, const void* later, std::int64_t count, const void* /*settings*/) {
    for_each_vector<Wide>(2 * count, [=](std::int64_t index, auto... left) OPDOCK_INLINED {
      Wide* const into = static_cast<Wide*>(partials) + index;
      const Vec<Wide> holder = load(into, left...);
      const Vec<Wide> challenger = load(static_cast<const Wide*>(later) + index, left...);
      const auto beats = [](Vec<Wide> a, Vec<Wide> b)
                             OPDOCK_INLINED { return Op<Wide>::beats(hn::DupOdd(a.raw), hn::DupOdd(b.raw)); };
      const auto positions_in = [](Vec<Wide> lanes) OPDOCK_INLINED {
        return Vec<std::int64_t>(hn::BitCast(TagOf<std::int64_t>(), hn::DupEven(lanes.raw)));
      };
      const Mask<Wide> is_earlier = formula::math::mask_for<Wide>(positions_in(challenger) < positions_in(holder));
      store(into, where(beats(challenger, holder) | (is_earlier & ~beats(holder, challenger)), challenger, holder),
            left...);
    });
  }

 public:
  static constexpr Reducer kReducer{.input = dtype_of<T>,
                                    .output = DType::int64,
                                    .partial_bytes = sizeof(Partial),
                                    .cost = 2,
                                    .ordered = true,
                                    .along = along,
                                    .across = across,
                                    .merge = merge,
                                    .finish = nullptr,
                                    .copy = copy_tile,
                                    .is_settled = kOfBools ? are_unbeaten : nullptr,
                                    .second_output = dtype_of<Wide>};
};

}  // namespace opdock::cpu::inline OPDOCK_ISA
