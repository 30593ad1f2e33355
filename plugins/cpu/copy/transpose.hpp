// Copies of tiles whose elements are adjacent down the source's columns and along the target's rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "copy/transfer.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// Transposes the square that `lines` form within each of their 16-byte blocks.
template <class Raw, std::size_t Count>
OPDOCK_LANEWISE void transpose_within_blocks(std::array<Raw, Count>& lines) {
  const hn::DFromV<Raw> tag;
#pragma GCC unroll 4
  for (std::size_t round = 1; round < Count; round *= 2) {
    const std::array<Raw, Count> before = lines;
#pragma GCC unroll 8
    for (std::size_t line = 0; line < Count / 2; ++line) {
      lines[2 * line] = hn::InterleaveLower(tag, before[line], before[line + Count / 2]);
      lines[2 * line + 1] = hn::InterleaveUpper(tag, before[line], before[line + Count / 2]);
    }
  }
}

/// Transposes the square whose elements are the 16-byte blocks of `lines`.
template <class Raw, std::size_t Count>
OPDOCK_LANEWISE void transpose_blocks(std::array<Raw, Count>& lines) {
  const hn::DFromV<Raw> tag;
  if constexpr (Count == 4) {
    lines = {hn::InterleaveEvenBlocks(tag, lines[0], lines[1]), hn::InterleaveOddBlocks(tag, lines[0], lines[1]),
             hn::InterleaveEvenBlocks(tag, lines[2], lines[3]), hn::InterleaveOddBlocks(tag, lines[2], lines[3])};
  }
#pragma GCC unroll 2
  for (std::size_t line = 0; line < Count / 2; ++line) {
    const Raw first = lines[line];
    const Raw second = lines[line + Count / 2];
    lines[line] = hn::ConcatLowerLower(tag, second, first);
    lines[line + Count / 2] = hn::ConcatUpperUpper(tag, second, first);
  }
}

/// A square with sides of `Bytes`. Each of its lines is read, and each written, as one vector.
template <std::int64_t Size, std::int64_t Bytes>
OPDOCK_LANEWISE void transpose_square(Grid from, Grid to, bool streaming) {
  constexpr std::int64_t kPerBlock = 16 / Size;
  constexpr std::int64_t kBlocks = Bytes / 16;
  const WordTag<Size, Bytes> tag;
  using Raw = hn::Vec<WordTag<Size, Bytes>>;
  std::array<std::array<Raw, kPerBlock>, kBlocks> groups;
  std::byte* source = from.data;
#pragma GCC unroll 4
  for (auto& group : groups) {
#pragma GCC unroll 16
    for (Raw& line : group) {
      line = hn::LoadU(tag, lanes_at(tag, source));
      source += from.column_step;
    }
    transpose_within_blocks(group);
  }
#pragma GCC unroll 4
  for (std::int64_t row = 0; row < kPerBlock; ++row) {
    std::array<Raw, kBlocks> lines;
#pragma GCC unroll 4
    for (std::int64_t block = 0; block < kBlocks; ++block) lines[block] = groups[block][row];
    transpose_blocks(lines);
#pragma GCC unroll 4
    for (std::int64_t block = 0; block < kBlocks; ++block) {
      auto* const target = lanes_at(tag, to.at(block * kPerBlock + row));
      if (Bytes == kCacheLineBytes && streaming) {
        hn::Stream(lines[block], tag, target);
      } else {
        hn::StoreU(lines[block], tag, target);
      }
    }
  }
}

/// Covers the tile with the largest squares that fit, of which the last ones overlap. False if none fits.
template <std::int64_t Size, std::int64_t Bytes = kVectorBytes>
bool transpose_by_squares(const Transfer& transfer) {
  constexpr std::int64_t kSide = Bytes / Size;
  const auto [from, to, rows, columns, may_stream] = transfer;
  if (rows < kSide || columns < kSide) {
    if constexpr (Bytes > 16) return transpose_by_squares<Size, Bytes / 2>(transfer);
    return false;
  }
  const bool streaming =
      may_stream && bytes_to_alignment(to.data, Bytes) == 0 && to.row_step % Bytes == 0 && columns % kSide == 0;
  for (std::int64_t next_row = 0; next_row < rows; next_row += kSide) {
    const std::int64_t row = std::min(next_row, rows - kSide);
    for (std::int64_t next_column = 0; next_column < columns; next_column += kSide) {
      const std::int64_t column = std::min(next_column, columns - kSide);
      transpose_square<Size, Bytes>(from.from(row, column), to.from(row, column), streaming);
    }
  }
  return true;
}

/// Reads `Count` vectors, and sorts their lanes by position modulo `Count`.
template <std::size_t Count, class Tag>
OPDOCK_LANEWISE std::array<hn::Vec<Tag>, Count> load_channels(Tag tag, std::byte* from) {
  std::array<hn::Vec<Tag>, Count> channels;
  const auto* lanes = lanes_at(tag, from);
  if constexpr (Count == 2) hn::LoadInterleaved2(tag, lanes, channels[0], channels[1]);
  if constexpr (Count == 3) hn::LoadInterleaved3(tag, lanes, channels[0], channels[1], channels[2]);
  if constexpr (Count == 4) hn::LoadInterleaved4(tag, lanes, channels[0], channels[1], channels[2], channels[3]);
  return channels;
}

/// HWC to CHW: the source has no gaps, and there are `Count` rows of at least one vector.
template <std::int64_t Size, std::int64_t Count>
void split_channels(const Transfer& transfer) {
  constexpr std::int64_t kLanes = kVectorBytes / Size;
  const WordTag<Size> tag;
  const auto [from, to, rows, columns, streaming] = transfer;
  for (std::int64_t next = 0; next < columns; next += kLanes) {
    const std::int64_t column = std::min(next, columns - kLanes);
    const auto channels = load_channels<Count>(tag, from.at(0, column));
#pragma GCC unroll 4
    for (std::int64_t row = 0; row < Count; ++row) hn::StoreU(channels[row], tag, lanes_at(tag, to.at(row, column)));
  }
}

/// CHW to HWC: the target has no gaps, and there are `Count` columns of at least one vector.
template <std::int64_t Size, std::int64_t Count>
void join_channels(const Transfer& transfer) {
  constexpr std::int64_t kLanes = kVectorBytes / Size;
  const WordTag<Size> tag;
  const auto [from, to, rows, columns, streaming] = transfer;
  for (std::int64_t next = 0; next < rows; next += kLanes) {
    const std::int64_t row = std::min(next, rows - kLanes);
    const auto channel = [&](int column) OPDOCK_INLINED { return hn::LoadU(tag, lanes_at(tag, from.at(row, column))); };
    auto* const lanes = lanes_at(tag, to.at(row));
    if constexpr (Count == 2) hn::StoreInterleaved2(channel(0), channel(1), tag, lanes);
    if constexpr (Count == 3) hn::StoreInterleaved3(channel(0), channel(1), channel(2), tag, lanes);
    if constexpr (Count == 4) hn::StoreInterleaved4(channel(0), channel(1), channel(2), channel(3), tag, lanes);
  }
}

/// False, with nothing copied, if the tile is too small or thin for vectors.
template <std::int64_t Size>
bool transpose(const Transfer& transfer) {
  if constexpr (Size <= 8) {
    constexpr std::int64_t kLanes = kVectorBytes / Size;
    static constexpr std::array kSplit{split_channels<Size, 2>, split_channels<Size, 3>, split_channels<Size, 4>};
    static constexpr std::array kJoin{join_channels<Size, 2>, join_channels<Size, 3>, join_channels<Size, 4>};
    const auto& [from, to, rows, columns, streaming] = transfer;
    if (rows >= 2 && rows <= 4 && columns >= kLanes && from.column_step == rows * Size) {
      kSplit[rows - 2](transfer);
      return true;
    }
    if (columns >= 2 && columns <= 4 && rows >= kLanes && to.row_step == columns * Size) {
      kJoin[columns - 2](transfer);
      return true;
    }
  }
  return transpose_by_squares<Size>(transfer);
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
