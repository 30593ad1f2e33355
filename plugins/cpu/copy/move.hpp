// Copies of tiles that keep the dtype, and so depend only on the size of an element.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "copy/narrow.hpp"
#include "copy/transfer.hpp"
#include "copy/transpose.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The ends of a row share their cache lines with ordinary stores, which spoils streaming for a shorter one.
inline constexpr std::int64_t kShortestStream = 1024;
/// From this many bytes, the C library clears memory faster than vectors do.
inline constexpr std::int64_t kShortestClear = 4096;

/// Streams the whole cache lines of a long row. The ends get only their own bytes: an ordinary store that reaches into
/// a streamed line costs as much as some hundred lines.
template <class Tag, class Source>
OPDOCK_LANEWISE void stream_row(Tag tag, std::byte* to, std::int64_t bytes, Source vector_at) {
  const std::int64_t head = bytes_to_alignment(to, kCacheLineBytes);
  const std::int64_t tail = bytes - (bytes - head) % kCacheLineBytes;
  const auto write_exactly = [&](std::int64_t begin, std::int64_t end) OPDOCK_INLINED {
    for (; begin < end; begin += kVectorBytes) {
      const std::int64_t first = std::min(begin, bytes - kVectorBytes);
      alignas(kVectorBytes) std::array<std::byte, kVectorBytes> held;
      hn::Store(vector_at(first), tag, lanes_at(tag, held.data()));
      std::memcpy(to + begin, held.data() + (begin - first), std::min(kVectorBytes, end - begin));
    }
  };
  write_exactly(0, head);
  for (std::int64_t at = head; at < tail; at += kVectorBytes) hn::Stream(vector_at(at), tag, lanes_at(tag, to + at));
  write_exactly(tail, bytes);
}

/// Writes a row of `bytes`, which is at least one vector, from `vector_at(offset)`. The first and last vectors overlap
/// the others, so that those are aligned and none is partial.
template <std::int64_t Size, class Tag, class Source>
OPDOCK_LANEWISE void write_row(Tag tag, std::byte* to, std::int64_t bytes, bool streaming, Source vector_at) {
  constexpr auto kBytes = static_cast<std::int64_t>(Tag().MaxBytes());
  const auto write = [&](std::int64_t at) OPDOCK_INLINED { hn::StoreU(vector_at(at), tag, lanes_at(tag, to + at)); };
  std::int64_t offset = 0;
  if constexpr (kBytes == kVectorBytes) {
    if (bytes > 2 * kBytes) {
      if (streaming && bytes >= kShortestStream && bytes_to_alignment(to, Size) == 0) {
        return stream_row(tag, to, bytes, vector_at);
      }
      const std::int64_t head = bytes_to_alignment(to, kBytes);
      if (head != 0) write(0);
      offset = head / Size * Size;
#pragma GCC unroll 4
      for (; offset + 2 * kBytes < bytes; offset += kBytes) write(offset);
    }
  }
  if (offset + kBytes < bytes) write(offset);
  write(bytes - kBytes);
}

/// Rows of `bytes` adjacent bytes, in the widest vectors that they hold.
template <std::int64_t Bytes = kVectorBytes>
void copy_rows(const Transfer& transfer, std::int64_t bytes) {
  if constexpr (Bytes > 1) {
    if (bytes < Bytes) return copy_rows<Bytes / 2>(transfer, bytes);
  }
  const WordTag<1, Bytes> tag;
  const auto [from, to, rows, columns, streaming] = transfer;
  for (std::int64_t row = 0; row < rows; ++row) {
    write_row<1>(tag, to.at(row), bytes, streaming, [&](std::int64_t offset) OPDOCK_INLINED {
      return hn::LoadU(tag, lanes_at(tag, from.at(row) + offset));
    });
  }
}

template <std::int64_t Size, class Tag>
OPDOCK_LANEWISE hn::Vec<Tag> repeat_element(Tag tag, const std::byte* element) {
  if constexpr (Size == 16) {
    return hn::LoadDup128(tag, reinterpret_cast<const std::uint64_t*>(element));
  } else {
    hwy::UnsignedFromSize<Size> word;
    std::memcpy(&word, element, Size);
    return hn::Set(tag, word);
  }
}

/// Rows that each repeat one element.
template <std::int64_t Size, std::int64_t Bytes = kVectorBytes>
void fill_rows(const Transfer& transfer) {
  const auto [from, to, rows, columns, streaming] = transfer;
  if constexpr (Bytes > Size) {
    if (columns * Size < Bytes) return fill_rows<Size, Bytes / 2>(transfer);
  }
  const WordTag<Size, Bytes> tag;
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto repeated = repeat_element<Size>(tag, from.at(row));
    // With nothing to read, ordinary stores are faster than streaming ones, except of zeros.
    const bool is_long_and_zero = columns * Size >= kShortestClear && hn::AllTrue(tag, hn::Eq(repeated, hn::Zero(tag)));
    if (is_long_and_zero && !streaming) {
      std::memset(to.at(row), 0, columns * Size);
    } else {
      write_row<Size>(tag, to.at(row), columns * Size, is_long_and_zero,
                      [&](std::int64_t) OPDOCK_INLINED { return repeated; });
    }
  }
}

/// Rows of more than one vector, whose source has the stride -1, 2, 3 or 4.
template <std::int64_t Size, std::int64_t Stride>
void gather_rows(const Transfer& transfer) {
  const WordTag<Size> tag;
  const auto [from, to, rows, columns, streaming] = transfer;
  // A vector takes in the gap after its last element. After a row's last element, there may be no memory.
  const std::int64_t in_vectors = Stride > 0 ? columns - 1 : columns;
  for (std::int64_t row = 0; row < rows; ++row) {
    write_row<Size>(tag, to.at(row), in_vectors * Size, streaming, [&](std::int64_t offset) OPDOCK_INLINED {
      std::byte* const first = from.at(row) + offset * Stride;
      const auto vector = [&](std::int64_t at) OPDOCK_INLINED { return hn::LoadU(tag, lanes_at(tag, first + at)); };
      const auto evens = [&](std::int64_t at)
                             OPDOCK_INLINED { return hn::ConcatEven(tag, vector(at + kVectorBytes), vector(at)); };
      if constexpr (Stride == -1) return hn::Reverse(tag, vector(Size - kVectorBytes));
      if constexpr (Stride == 2) return evens(0);
      if constexpr (Stride == 3) return load_channels<3>(tag, first)[0];
      if constexpr (Stride == 4) return hn::ConcatEven(tag, evens(2 * kVectorBytes), evens(0));
    });
    if (Stride > 0) std::memcpy(to.at(row, in_vectors), from.at(row, in_vectors), Size);
  }
}

template <std::int64_t Size>
void move_one_by_one(Transfer transfer) {
  // Short rows are taken column by column, as many at a time as stay in the cache.
  const bool swaps = transfer.columns < 8 && transfer.rows > transfer.columns;
  if (swaps) transfer.swap_axes();
  const auto [from, to, rows, columns, streaming] = transfer;
  const std::int64_t width = swaps ? 128 : columns;
  for (std::int64_t start = 0; start < columns; start += width) {
    const std::int64_t end = std::min(start + width, columns);
    for (std::int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (std::int64_t column = start; column < end; ++column)
        std::memcpy(to.at(row, column), from.at(row, column), Size);
    }
  }
}

/// The target's columns are adjacent, and the source's lie apart.
template <std::int64_t Size>
void gather_tile(const Transfer& transfer) {
  const auto& [from, to, rows, columns, streaming] = transfer;
  if (from.row_step == Size && rows > 1 && transpose<Size>(transfer)) return;
  if constexpr (Size <= 8) {
    switch (columns * Size > kVectorBytes ? from.column_step : 0) {
      case -Size: return gather_rows<Size, -1>(transfer);
      case 2 * Size: return gather_rows<Size, 2>(transfer);
      case 3 * Size: return gather_rows<Size, 3>(transfer);
      case 4 * Size: return gather_rows<Size, 4>(transfer);
      default: break;
    }
  }
  move_one_by_one<Size>(transfer);
}

template <std::int64_t Size>
void move_by_rows(const Transfer& transfer) {
  if (transfer.to.column_step != Size) {
    move_one_by_one<Size>(transfer);
  } else if (transfer.from.column_step == Size) {
    copy_rows(transfer, transfer.columns * Size);
  } else if (transfer.from.column_step == 0) {
    fill_rows<Size>(transfer);
  } else {
    gather_tile<Size>(transfer);
  }
}

template <std::int64_t Size>
void move_tile(const Transfer& transfer) {
  if (!is_narrow<Size>(transfer)) return move_by_rows<Size>(transfer);
  move_by_rows<Size>(move_narrow_part<Size>(transfer));
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
