// Rows whose cells are copies of the input's or a constant. A cell is the adjacent bytes at one position of the row.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "copy/copy.hpp"
#include "copy/picker.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::resample {

inline constexpr std::int64_t kWidestWord = 32;

/// From Word to twice as many bytes, in two moves that may overlap.
template <std::int64_t Word>
OPDOCK_LANEWISE void copy_ends(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t advance = 1) {
  std::memcpy(to, from, Word);
  std::memcpy(to + bytes - Word, from + ((bytes - Word) * advance), Word);
}

/// With an `advance` of 0 it fills: `from` then holds the widest word of equal elements.
OPDOCK_LANEWISE void copy_bytes(std::byte* to, const std::byte* from, std::int64_t bytes, std::int64_t advance = 1) {
  using Bytes = hn::CappedTag<std::uint8_t, kWidestWord>;
  constexpr std::int64_t kStep = hn::MaxLanes(Bytes());
  if (bytes >= kStep) {
    const auto move = [&](std::int64_t at) OPDOCK_INLINED {
      packing::write_whole(to + at, packing::read<Bytes>(from + (at * advance)), false);
    };
    move(0);
    std::int64_t at = kStep - static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(to) % kStep);
    if (advance == 0) at = kStep;  // An element may be less aligned than it is long.
#pragma GCC unroll 2
    for (; at < bytes - kStep; at += kStep) move(at);
    move(bytes - kStep);
  } else if (bytes >= 8) {
    bytes >= 16 ? copy_ends<16>(to, from, bytes, advance) : copy_ends<8>(to, from, bytes, advance);
  } else if (bytes >= 2) {
    bytes >= 4 ? copy_ends<4>(to, from, bytes, advance) : copy_ends<2>(to, from, bytes, advance);
  } else if (bytes == 1) {
    *to = *from;
  }
}

/// The same stretch of each row: `before` cells at an edge, then a `run` that is the input's, then `after` more.
struct Stretch {
  std::int64_t cell_bytes;
  std::int64_t before = 0;
  std::int64_t run;
  std::int64_t after = 0;
  std::int64_t run_source = 0;            ///< in bytes from the start of the input's row
  const std::int64_t* sources = nullptr;  ///< likewise for each cell of the edges; null where they are filled
  const std::byte* fill;                  ///< or null
  OpdockTile elements{};  ///< the dtype and the stride in a run of the input; not 1 only where a cell is one element
  const Picker* picker = nullptr;  ///< writes the whole stretch, where there is one
};

inline constexpr std::int64_t kMostRows = 128;

/// Up to kMostRows consecutive rows of the result.
struct Rows {
  const std::byte* input;
  const std::int64_t* sources;  ///< in bytes; negative for a row that is filled
  std::int64_t count;
  std::byte* result;
  std::int64_t step;
};

/// A cell of Word bytes if Exact, or else of up to twice that; of any more if Word is 0.
template <std::int64_t Word, bool Exact>
OPDOCK_LANEWISE void copy_cell(std::byte* to, const std::byte* from, std::int64_t bytes) {
  if constexpr (Exact) {
    std::memcpy(to, from, Word);
  } else {
    Word == 0 ? copy_bytes(to, from, bytes) : copy_ends<Word>(to, from, bytes);
  }
}

/// Writes `count` cells from `offset` bytes on in each row; a few of them column by column.
template <std::int64_t Word, bool Exact>
void write_edge(const Stretch& stretch, std::span<const RowEnds> rows, std::int64_t offset, std::int64_t count,
                std::int64_t first_source) {
  constexpr std::int64_t kMostColumns = 7;
  const std::int64_t bytes = Exact ? Word : stretch.cell_bytes;
  const std::byte* const fill = stretch.fill;
  if (Word != 0 && count <= kMostColumns) {
    for (std::int64_t cell = 0; cell < count; ++cell, offset += bytes) {
      const std::int64_t source = fill != nullptr ? 0 : stretch.sources[first_source + cell];
      for (const auto [to, from] : rows)
        copy_cell<Word, Exact>(to + offset, fill != nullptr ? fill : from + source, bytes);
    }
  } else if (fill != nullptr) {
    for (const RowEnds row : rows) copy_bytes(row.to + offset, fill, count * bytes, 0);
  } else {
    const std::int64_t* const sources = stretch.sources + first_source;
    for (const auto [to, from] : rows) {
#pragma GCC unroll 4
      for (std::int64_t cell = 0; cell < count; ++cell)
        copy_cell<Word, Exact>(to + offset + (cell * bytes), from + sources[cell], bytes);
    }
  }
}

template <std::int64_t Word, bool Exact>
void write_edges(const Stretch& stretch, std::span<const RowEnds> rows) {
  write_edge<Word, Exact>(stretch, rows, 0, stretch.before, 0);
  write_edge<Word, Exact>(stretch, rows, (stretch.before + stretch.run) * stretch.cell_bytes, stretch.after,
                          stretch.before);
}

inline auto edge_writer(std::int64_t cell_bytes) {
  static constexpr std::array kExact{write_edges<1, true>, write_edges<2, true>, write_edges<4, true>,
                                     write_edges<8, true>};
  static constexpr std::array kWithin{write_edges<2, false>, write_edges<4, false>, write_edges<8, false>,
                                      write_edges<16, false>};
  const auto bytes = static_cast<std::uint64_t>(cell_bytes);
  if (bytes <= 8 && std::has_single_bit(bytes)) return kExact[std::countr_zero(bytes)];
  return cell_bytes < kWidestWord ? kWithin[std::bit_width(bytes) - 2] : write_edges<0, false>;
}

/// Each part of the stretch has a loop of its own over the rows.
inline void write_in_parts(const Stretch& stretch, std::span<const RowEnds> rows) {
  const auto [bytes, before, run, after, run_source, sources, fill, elements, picker] = stretch;
  if (elements.column_stride != 1) {
    for (const auto [to, from] : rows) {
      copy_run({const_cast<std::byte*>(from + run_source), 0, elements.column_stride, elements.dtype},
               {to + (before * bytes), 0, 1, elements.dtype}, run);
    }
  } else if (run > 0) {
    for (const auto [to, from] : rows) copy_bytes(to + (before * bytes), from + run_source, run * bytes);
  }
  edge_writer(bytes)(stretch, rows);
}

/// A row like the one before is a copy of that.
inline void write_rows(const Stretch& stretch, const Rows& rows) {
  const auto [input, row_sources, count, result, step] = rows;
  const std::byte* const fill = stretch.fill;
  const std::int64_t all_bytes = (stretch.before + stretch.run + stretch.after) * stretch.cell_bytes;
  std::array<RowEnds, kMostRows> fresh;
  std::array<std::byte*, kMostRows> repeated;
  RowEnds* fresh_end = fresh.data();
  std::byte** repeated_end = repeated.data();
  for (std::int64_t row = 0, previous = -1; row < count; previous = row_sources[row++]) {
    std::byte* const to = result + (row * step);
    if (row_sources[row] < 0) {
      copy_bytes(to, fill, all_bytes, 0);
    } else if (row_sources[row] == previous) {
      *repeated_end++ = to;
    } else {
      *fresh_end++ = {to, input + row_sources[row]};
    }
  }
  if (stretch.picker != nullptr) {
    stretch.picker->pick(fresh_end - fresh.data(), [&](std::int64_t row) { return fresh[row]; });
  } else {
    write_in_parts(stretch, {fresh.data(), fresh_end});
  }
  for (std::byte* const to : std::span(repeated.data(), repeated_end)) copy_bytes(to, to - step, all_bytes);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::resample
