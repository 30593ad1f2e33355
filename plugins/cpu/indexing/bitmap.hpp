// A mask as one bit per element, and packing the elements that it marks.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/parallel.hpp>

#include "indexing/flat.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

inline constexpr std::int64_t kWordBits = 64;
/// Enough rows of a transposed tensor are read at once to use its cache lines whole.
inline constexpr std::int64_t kPieceElements = 1 << 16;

/// Sets a bit for each byte that is not zero, and clears the rest of the last word. Gives how many are set.
inline std::int64_t mark(const std::uint8_t* bytes, std::int64_t count, std::uint64_t* words) {
  const hn::CappedTag<std::uint8_t, kWordBits> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  std::int64_t marked = 0;
  for (std::int64_t first = 0; first < count; first += kWordBits) {
    std::uint64_t word = 0;
    const auto add = [&](std::int64_t at, auto flags) OPDOCK_INLINED {
      std::uint64_t bits = 0;
      hn::StoreMaskBits(tag, hn::Ne(flags, hn::Zero(tag)), reinterpret_cast<std::uint8_t*>(&bits));
      word |= bits << at;
    };
    if (const std::int64_t left = count - first; left >= kWordBits) {
#pragma GCC unroll 4
      for (std::int64_t at = 0; at < kWordBits; at += lanes) add(at, hn::LoadU(tag, bytes + first + at));
    } else {
      for (std::int64_t at = 0; at < left; at += lanes) add(at, hn::LoadN(tag, bytes + first + at, left - at));
    }
    *words++ = word;
    marked += std::popcount(word);
  }
  return marked;
}

/// Copies the marked ones of `count` elements of Size bytes to `target`, until that has `room` of them. Gives how many
/// it copied, and may leave garbage in the rest of the room.
template <std::int64_t Size>
std::int64_t pack_marked(const void* elements, const std::uint64_t* words, std::int64_t count, void* target,
                         std::int64_t room) {
  using Word = hwy::UnsignedFromSize<std::min<std::size_t>(Size, 8)>;
  const hn::CappedTag<Word, 8> tag;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  std::int64_t done = 0;
  for (std::int64_t first = 0; first < count && done < room; first += kWordBits) {
    std::uint64_t word = *words++;
    const std::byte* const from = advanced(elements, first, Size);
    const bool is_whole = first + kWordBits <= count && done + kWordBits <= room;
    if (Size == sizeof(Word) && is_whole && std::popcount(word) > kWordBits / lanes) {
#pragma GCC unroll 8
      for (std::int64_t at = 0; at < kWordBits; at += lanes, word >>= lanes) {
        const std::uint64_t bits = word & ((1U << lanes) - 1);
        hn::CompressBitsStore(hn::LoadU(tag, reinterpret_cast<const Word*>(from) + at),
                              reinterpret_cast<const std::uint8_t*>(&bits), tag, static_cast<Word*>(target) + done);
        done += std::popcount(bits);
      }
    }
    for (; word != 0 && done < room; word &= word - 1) {
      std::memcpy(advanced(target, done++, Size), from + (std::countr_zero(word) * Size), Size);
    }
  }
  return done;
}

using Packer = std::int64_t (*)(const void*, const std::uint64_t*, std::int64_t, void*, std::int64_t);

inline Packer packer_for(DType dtype) {
  static constexpr std::array kBySize{pack_marked<1>, pack_marked<2>, pack_marked<4>, pack_marked<8>, pack_marked<16>};
  return kBySize[std::countr_zero(static_cast<std::uint64_t>(size_of(dtype)))];
}

/// The elements in [begin, end), whose marked ones get the numbers from `first` up to but not including `limit`.
struct Stretch {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t first;
  std::int64_t limit;
  const std::uint64_t* words;  ///< from `begin` on
};

/// Marks where `mask`, broadcast to `shape`, is not zero, and calls `body(stretch)` on each thread for the first `size`
/// marked elements. Gives how many those are. `element_work` is in the unit of kBytesPerThread.
template <class Body>
std::int64_t for_each_stretch(const Tensor& mask, IntSpan shape, std::int64_t size, std::int64_t element_work,
                              const Body& body) {
  constexpr std::int64_t kMostParts = 64;
  const std::int64_t count = count_elements(shape);
  const std::int64_t word_count = divide_up(count, kWordBits);
  std::array<std::uint64_t, 128> few;
  const Tensor many = word_count > std::ssize(few) ? Tensor::allocate({word_count}, DType::uint64) : Tensor();
  std::uint64_t* const words = many.defined() ? many.data<std::uint64_t>() : few.data();
  const auto mark_range = [&](std::int64_t begin, std::int64_t end) {
    const FlatReader reader(mask, shape, DType::boolean, std::min(kPieceElements, end - begin));
    std::int64_t marked = 0;
    for (; begin < end; begin += kPieceElements) {
      const std::int64_t piece = std::min(kPieceElements, end - begin);
      marked += mark(static_cast<const std::uint8_t*>(reader.read(begin, piece)), piece, words + (begin / kWordBits));
    }
    return marked;
  };

  const std::int64_t worth = ((count * (size_of(mask.dtype()) + 2)) + (size * element_work)) / kBytesPerThread;
  if (worth < 2) {
    const std::int64_t limit = std::min(size, mark_range(0, count));
    if (limit > 0) body(Stretch{0, count, 0, limit, words});
    return limit;
  }
  const std::int64_t parts = std::min({worth, kMostParts, std::int64_t{num_threads()}});
  const auto start_of = [&](std::int64_t part) { return std::min(count, word_count * part / parts * kWordBits); };
  std::array<std::int64_t, kMostParts + 1> firsts{};
  parallel_for(parts, 1, [&](std::int64_t part, std::int64_t end) {
    for (; part < end; ++part) firsts[part + 1] = mark_range(start_of(part), start_of(part + 1));
  });
  for (std::int64_t part = 0; part < parts; ++part) firsts[part + 1] = std::min(size, firsts[part] + firsts[part + 1]);
  parallel_for(parts, 1, [&](std::int64_t part, std::int64_t end) {
    for (; part < end; ++part) {
      if (firsts[part] == firsts[part + 1]) continue;
      body(Stretch{start_of(part), start_of(part + 1), firsts[part], firsts[part + 1],
                   words + (start_of(part) / kWordBits)});
    }
  });
  return firsts[parts];
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
