// A bitonic sorting network for 32-bit words. It branches on them only to skip merging runs that are in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>

#include "order/buffer.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::network {

/// Blocks are sorted in these vectors, and then merged in the widest. Wider ones would double the smallest block.
using Tag = hn::CappedTag<std::int32_t, 8>;
using Words = hn::Vec<Tag>;
inline constexpr std::int64_t kLanes = hn::MaxLanes(Tag());

/// As many vectors as are sorted in registers.
using Block = std::array<Words, 8>;
inline constexpr std::int64_t kBlockWords = 8 * kLanes;
static_assert(kBlockWords <= kSlack);

using WideTag = TagOf<std::int32_t>;
inline constexpr std::int64_t kWideLanes = hn::MaxLanes(WideTag());
inline constexpr int kWideVectors = kBlockWords / kWideLanes;
using WideBlock = std::array<hn::Vec<WideTag>, kWideVectors>;

template <int Count, class Step>
OPDOCK_LANEWISE void unrolled(Step step) {
  [&]<int... Index>(std::integer_sequence<int, Index...>)
      OPDOCK_INLINED { (step(Index), ...); }(std::make_integer_sequence<int, Count>{});
}

template <class V>
OPDOCK_LANEWISE void exchange(V& low, V& high) {
  high = hn::Max(std::exchange(low, hn::Min(low, high)), high);
}

/// Sorts the lanes of each of two bitonic vectors. Each shuffle brings the next pairs of lanes into different vectors,
/// and the last one puts all back.
template <class V>
OPDOCK_LANEWISE void clean_lanes(V& a, V& b) {
  constexpr hn::DFromV<V> kTag;
  constexpr std::size_t kBlocks = kTag.MaxBytes() / 16;
  const auto shuffle = [&](V lower, V upper) OPDOCK_INLINED { std::tie(a, b) = std::tuple(lower, upper); };
  const auto interleave = [&]() OPDOCK_INLINED {
    shuffle(hn::InterleaveLower(kTag, a, b), hn::InterleaveUpper(kTag, a, b));
  };
  if constexpr (kBlocks >= 2) {
    shuffle(hn::ConcatLowerLower(kTag, b, a), hn::ConcatUpperUpper(kTag, b, a));
    exchange(a, b);
  }
  if constexpr (kBlocks == 4) {
    shuffle(hn::InterleaveEvenBlocks(kTag, a, b), hn::InterleaveOddBlocks(kTag, a, b));
    exchange(a, b);
  }
  interleave();
  exchange(a, b);
  interleave();
  exchange(a, b);
  shuffle(hn::InterleaveWholeLower(kTag, a, b), hn::InterleaveWholeUpper(kTag, a, b));
}

/// Exchanges vectors that are `Distance` apart, then half as far, and so on.
template <int Distance, class V, std::size_t Count>
OPDOCK_LANEWISE void clean_vectors(std::array<V, Count>& block) {
  if constexpr (Distance > 0) {
    unrolled<Count>([&](int index) OPDOCK_INLINED {
      if ((index & Distance) == 0) exchange(block[index], block[index | Distance]);
    });
    clean_vectors<Distance / 2>(block);
  }
}

/// Sorts each bitonic run of `Run` vectors.
template <int Run, class V, std::size_t Count>
OPDOCK_LANEWISE void clean(std::array<V, Count>& block) {
  clean_vectors<Run / 2>(block);
  unrolled<Count / 2>([&](int pair) OPDOCK_INLINED { clean_lanes(block[2 * pair], block[2 * pair + 1]); });
}

/// Exchanges each vector with its mirror image in a pair of runs of `Run`, which leaves two bitonic runs.
template <int Run, bool ReverseLanes>
OPDOCK_LANEWISE void fold(Block& block) {
  unrolled<8>([&](int index) OPDOCK_INLINED {
    if ((index & Run) != 0) return;
    Words& mirror = block[index ^ (2 * Run - 1)];
    if constexpr (ReverseLanes) mirror = hn::Reverse(Tag(), mirror);
    exchange(block[index], mirror);
  });
}

OPDOCK_LANEWISE void sort_block(Block& block) {
  fold<1, false>(block);
  fold<2, false>(block);
  clean_vectors<1>(block);
  fold<4, false>(block);
  clean_vectors<2>(block);
  // Each lane is now sorted, and three perfect shuffles make its eight words adjacent.
  unrolled<3>([&](int /*round*/) OPDOCK_INLINED {
    const Block before = block;
    unrolled<4>([&](int index) OPDOCK_INLINED {
      block[2 * index] = hn::InterleaveWholeLower(Tag(), before[index], before[index + 4]);
      block[2 * index + 1] = hn::InterleaveWholeUpper(Tag(), before[index], before[index + 4]);
    });
  });
  if constexpr (kLanes == 8) {
    fold<1, true>(block);
    clean<1>(block);
  }
  fold<2, true>(block);
  clean<2>(block);
  fold<4, true>(block);
  clean<4>(block);
}

template <class Vectors, class Change>
OPDOCK_LANEWISE void change_blocks(std::int32_t* words, std::int64_t count, Change change) {
  constexpr int kCount = std::tuple_size_v<Vectors>;
  const hn::DFromV<typename Vectors::value_type> tag;
  for (std::int32_t* first = words; first < words + count; first += kBlockWords) {
    Vectors block;
    unrolled<kCount>([&](int index) OPDOCK_INLINED { block[index] = hn::LoadU(tag, first + index * hn::Lanes(tag)); });
    change(block);
    unrolled<kCount>([&](int index) OPDOCK_INLINED { hn::StoreU(block[index], tag, first + index * hn::Lanes(tag)); });
  }
}

/// One step of merging, between words that are `distance` apart, or with `Folds` between mirror images. A partner past
/// `count` stands for the largest word, and so is left out.
template <bool Folds>
OPDOCK_LANEWISE void exchange_across(std::int32_t* words, std::int64_t count, std::int64_t distance) {
  for (std::int64_t middle = distance; middle < count; middle += 2 * distance) {
    const std::int64_t partners = std::min(distance, count - middle);
    for (std::int64_t start = 0; start < partners; start += kBlockWords) {
      unrolled<kWideVectors>([&](int index) OPDOCK_INLINED {
        const WideTag tag;
        const std::int64_t offset = start + index * kWideLanes;
        std::int32_t* const upper = words + middle + offset;
        std::int32_t* const lower = Folds ? words + middle - kWideLanes - offset : upper - distance;
        auto low = hn::LoadU(tag, lower);
        auto high = Folds ? hn::Reverse(tag, hn::LoadU(tag, upper)) : hn::LoadU(tag, upper);
        exchange(low, high);
        hn::StoreU(low, tag, lower);
        hn::StoreU(high, tag, upper);
      });
    }
  }
}

/// Merges a sorted run of `run` words with the shorter or equal one after it.
OPDOCK_LANEWISE void merge(std::int32_t* words, std::int64_t count, std::int64_t run) {
  exchange_across<true>(words, count, run);
  for (std::int64_t distance = run / 2; distance >= kBlockWords; distance /= 2) {
    exchange_across<false>(words, count, distance);
  }
  change_blocks<WideBlock>(words, count, [](WideBlock& block) OPDOCK_INLINED { clean<kWideVectors>(block); });
}

/// Sorts words that have slack, which it overwrites.
[[gnu::noinline]] inline void sort(std::int32_t* words, std::int64_t count) {
  const Words largest = hn::Set(Tag(), std::numeric_limits<std::int32_t>::max());
  if (count % kBlockWords != 0) {
    unrolled<8>([&](int index) OPDOCK_INLINED { hn::StoreU(largest, Tag(), words + count + index * kLanes); });
  }
  count = divide_up(count, kBlockWords) * kBlockWords;
  change_blocks<Block>(words, count, [](Block& block) OPDOCK_INLINED { sort_block(block); });
  for (std::int64_t run = kBlockWords; run < count; run *= 2) {
    for (std::int64_t first = 0; first + run < count; first += 2 * run) {
      if (words[first + run - 1] > words[first + run]) merge(words + first, std::min(2 * run, count - first), run);
    }
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::network
