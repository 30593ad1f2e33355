// Chooses how a reduction is cut into groups of results, and the elements of each group into leaves.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "reduce/layout.hpp"

namespace opdock::cpu {

/// A leaf that has to be gathered or converted fits in this.
inline constexpr std::int64_t kGatherBytes = 16 << 10;
/// Narrower rows, if they are adjacent, are laid side by side to fill vectors.
inline constexpr std::int64_t kNarrowColumns = 64;
inline constexpr std::int64_t kWidenedColumns = 512;
/// Many rows that are shorter are transposed, so that vectors run across them.
inline constexpr std::int64_t kShortestFoldedRow = 8;

enum class Sweep : std::uint8_t {
  along,   ///< each row of a leaf belongs to one result
  across,  ///< each column does
  whole,   ///< all of it does
};

struct Cut {
  Sweep sweep;
  bool gathers;
  std::array<std::int64_t, 2> group{1, 1};  ///< steps of the first two kept axes
  std::array<std::int64_t, 2> leaf{1, 1};   ///< steps of the first two reduced axes

  Cut(const Layout& layout, const Reducer& reducer, DType dtype) {
    const Axis& kept = layout.kept[0];
    const Axis& reduced = layout.reduced[0];
    const bool has_stubby_rows = layout.reduced_count < kShortestFoldedRow && kept.size >= kNarrowColumns;
    if (kept.size > 1 && (reduced.size == 1 || has_stubby_rows || kept.spacing() < reduced.spacing())) {
      sweep = Sweep::across;
    } else {
      sweep = layout.reduced[1].size > kept.size ? Sweep::whole : Sweep::along;
    }
    const Axis& columns = sweep == Sweep::across ? kept : reduced;
    gathers = dtype != reducer.input || (columns.stride != 1 && columns.size > 1);

    const std::int64_t budget = gathers ? fitting(kGatherBytes, size_of(reducer.input), kLeafElements) : kLeafElements;
    const auto partials = [&](std::int64_t wanted) { return fitting(kGroupBytes, reducer.partial_bytes, wanted); };
    if (sweep == Sweep::across) {
      group[0] = partials(fitting(budget, std::min(reduced.size, kRowsAtOnce), kept.size));
      const bool widens = kept.size < kNarrowColumns && (gathers || reduced.stride == kept.size);
      leaf[0] = fitting(budget, group[0], widens ? reduced.size : std::min(reduced.size, kTallestLeaf));
      if (leaf[0] < reduced.size && leaf[0] > kRowsAtOnce) leaf[0] -= leaf[0] % kRowsAtOnce;
    } else if (sweep == Sweep::along) {
      leaf[0] = std::min(reduced.size, budget);
      group[0] = partials(fitting(budget, leaf[0], kept.size));
    } else {
      leaf[0] = std::min(reduced.size, budget);
      leaf[1] = partials(fitting(budget, leaf[0], layout.reduced[1].size));
      group[0] = partials(fitting(kLeafElements, leaf[0] * leaf[1], kept.size));
    }
    group[1] = fitting(kGroupBytes, group[0] * reducer.partial_bytes,
                       fitting(kLeafElements, group[0] * leaf[0] * leaf[1], layout.kept[1].size));
  }

 private:
  /// How many of `wanted` things of `size` fit in `room`, but at least one. Small calls skip the division.
  static std::int64_t fitting(std::int64_t room, std::int64_t size, std::int64_t wanted) {
    return wanted <= room && wanted * size <= room ? wanted : std::clamp<std::int64_t>(room / size, 1, wanted);
  }
};

}  // namespace opdock::cpu
