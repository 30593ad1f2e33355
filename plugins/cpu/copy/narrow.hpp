// Copies of tiles whose rows are a few elements that lie close together, several rows in each vector.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "copy/transfer.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Whether permutes of any lanes are quick, and whether a store can quickly leave out some lanes.
inline constexpr bool kHasPermutes = !HWY_ARCH_X86 || kVectorBytes >= 32;
inline constexpr bool kHasMaskedStores = kVectorBytes == 64;

/// Permutes two vectors of the source into one of the target, for the first rows of a tile. Gives how many it copied.
template <std::int64_t Size>
[[gnu::noinline]] std::int64_t permute_narrow_rows(const Transfer& transfer) {
  using Lane = hwy::SignedFromSize<Size>;
  constexpr std::int64_t kLanes = kVectorBytes / Size;
  constexpr std::int64_t kFewestMoved = 3;
  const auto [from, to, rows, columns, streaming] = transfer;
  const std::int64_t lowest = std::min<std::int64_t>((columns - 1) * from.column_step, 0);
  const std::int64_t from_room = (2 * kVectorBytes) - ((columns - 1) * std::abs(from.column_step)) - Size;
  const std::int64_t to_room = kVectorBytes - ((columns - 1) * to.column_step) - Size;
  const bool has_gaps = to.row_step != columns * Size || (columns > 1 && to.column_step != Size);
  if (from_room < 0 || to_room < 0 || (has_gaps && !kHasMaskedStores)) return 0;
  const bool repeats = from.row_step == 0;
  const std::int64_t group = 1 + std::min(repeats ? kLanes : from_room / from.row_step, to_room / to.row_step);
  // No vector may pass the last row. A row that repeats is read once, by elements.
  const std::int64_t spared =
      std::max(repeats ? 0 : divide_up(from_room, from.row_step), divide_up(to_room, to.row_step));
  if (group * columns < kFewestMoved || rows <= spared + (4 * group)) return 0;

  const TagOf<Lane> tag;
  alignas(kVectorBytes) std::array<Lane, kLanes> sources{};
  alignas(kVectorBytes) std::array<Lane, kLanes> written{};
  alignas(kVectorBytes) std::array<Lane, 2 * kLanes> repeated{};
  for (std::int64_t row = 0; row < group; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      const auto lane = static_cast<std::uint64_t>(to.at(row, column) - to.data) / Size;
      const auto source = static_cast<std::uint64_t>(from.at(row, column) - from.data - lowest) / Size;
      sources[lane] = static_cast<Lane>(source);
      written[lane] = -1;
      if (repeats) std::memcpy(&repeated[source], from.at(0, column), Size);
    }
  }
  const auto order = hn::SetTableIndices(tag, sources.data());
  const auto mask = hn::MaskFromVec(hn::Load(tag, written.data()));
  std::byte* const first = repeats ? reinterpret_cast<std::byte*>(repeated.data()) : from.data + lowest;
  std::int64_t row = 0;
  for (; row + spared < rows; row += group) {
    const Lane* const window = lanes_at(tag, first + (row * from.row_step));
    const auto moved = hn::TwoTablesLookupLanes(tag, hn::LoadU(tag, window), hn::LoadU(tag, window + kLanes), order);
    if constexpr (kHasMaskedStores) {
      hn::BlendedStore(moved, mask, tag, lanes_at(tag, to.at(row)));
    } else {
      hn::StoreU(moved, tag, lanes_at(tag, to.at(row)));
    }
  }
  return row;
}

/// Whether it has many rows of half a vector at most, or is one long row whose target has gaps.
template <std::int64_t Size>
OPDOCK_LANEWISE bool is_narrow(const Transfer& transfer) {
  constexpr std::int64_t kFewestRows = 32;
  if (!kHasPermutes || Size > 8) return false;
  if (transfer.rows == 1) return transfer.to.column_step > Size && transfer.columns >= 2 * kFewestRows;
  return transfer.rows >= kFewestRows && transfer.columns * Size <= kVectorBytes / 2;
}

/// Copies most of a narrow tile, if its strides allow, and gives the rest.
template <std::int64_t Size>
Transfer move_narrow_part(Transfer transfer) {
  if constexpr (kHasPermutes && Size <= 8) {
    const bool swaps = transfer.rows == 1;
    if (swaps) transfer.swap_axes();
    const auto [from, to, rows, columns, streaming] = transfer;
    if (from.row_step >= 0 && to.row_step > (columns - 1) * to.column_step) {
      const std::int64_t done = permute_narrow_rows<Size>(transfer);
      transfer = {from.from(done, 0), to.from(done, 0), rows - done, columns, streaming};
    }
    if (swaps) transfer.swap_axes();
  }
  return transfer;
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
