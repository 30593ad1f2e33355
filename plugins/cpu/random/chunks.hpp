// Makes a contiguous result from random bits, a chunk at a time, so that the bits never leave the cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/generator.hpp>
#include <opdock/parallel.hpp>
#include <opdock/sampling/vectors.hpp>
#include <type_traits>

#include "copy/copy.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

inline constexpr std::int64_t kDrawChunk = 1024;
/// The work of drawing a byte, and of a cheap transform of it.
inline constexpr std::int64_t kDrawCost = 12;

/// Transforms are long chains, and so work on two registers at once.
template <class T>
using Twin = Vec<T, 2>;

/// Draws of int32 are widened where `Lane` is int64.
template <class Lane, class Stored>
OPDOCK_LANEWISE Twin<Lane> load_twin(const Stored* from) {
  const auto half = [](const Stored* part) OPDOCK_INLINED -> Vec<Lane> {
    if constexpr (std::is_same_v<Lane, Stored>) {
      return load(part);
    } else {
      return hn::PromoteTo(TagOf<Lane>(), hn::LoadU(hn::Rebind<Stored, TagOf<Lane>>(), part));
    }
  };
  return {half(from), half(from + Vec<Lane>::kLanes)};
}

template <class T>
OPDOCK_LANEWISE void store_twin(T* to, Twin<T> values) {
  store(to, values.low);
  store(to + Vec<T>::kLanes, values.high);
}

/// The even and the odd ones of two Twins of elements.
template <class T>
OPDOCK_LANEWISE sampling::Pair<Twin<T>> load_pairs(const T* from) {
  const Twin<T> early = load_twin<T>(from);
  const Twin<T> late = load_twin<T>(from + Twin<T>::kLanes);
  return {{even_lanes(early.low, early.high), even_lanes(late.low, late.high)},
          {odd_lanes(early.low, early.high), odd_lanes(late.low, late.high)}};
}

template <class T>
OPDOCK_LANEWISE void store_pairs(T* to, sampling::Pair<Twin<T>> pairs) {
  hn::StoreInterleaved2(pairs.first.low.raw, pairs.second.low.raw, TagOf<T>(), to);
  hn::StoreInterleaved2(pairs.first.high.raw, pairs.second.high.raw, TagOf<T>(), to + Twin<T>::kLanes);
}

/// What a transform is given. It may read and write on to the end of two Twins, where `input` is zero.
template <class T, class Bits>
struct Chunk {
  const Bits* bits;
  const T* input;  ///< may be `output` itself
  T* output;
  std::int64_t count;
};

/// Has `transform(chunk)` compute all of `result` in T, from `DrawsEach` draws per element and from `input`, if that is
/// defined. `cost` is that of the transform, relative to the draws.
template <class T, class Bits, int DrawsEach = 1, class Transform>
void draw_chunks(RandomState state, const Tensor& input, const Tensor& result, std::int64_t cost, Transform transform) {
  constexpr std::int64_t kStep = 2 * Twin<T>::kLanes;
  const std::int64_t length = result.numel();
  const std::uint32_t hints = hints_for(length * size_of(result.dtype()) * (input.defined() ? 2 : 1));
  const std::int64_t grain = grain_for(kDrawChunk * DrawsEach * std::int64_t{sizeof(Bits)} * kDrawCost * cost);
  parallel_for(divide_up(length, kDrawChunk), grain, [&](std::int64_t begin, std::int64_t end) {
    sampling::Draws<Bits, DrawsEach * kDrawChunk> draws;
    alignas(kCacheLineBytes) std::array<T, kDrawChunk> staged;
    for (std::int64_t first = begin * kDrawChunk; first < end * kDrawChunk; first += kDrawChunk) {
      const std::int64_t count = std::min(kDrawChunk, length - first);
      const bool is_whole = count % kStep == 0;
      Chunk<T, Bits> chunk{draws.make(state, DrawsEach * first, DrawsEach * count), staged.data(), staged.data(),
                           count};
      if (input.defined() && is_whole && input.dtype() == dtype_of<T>) {
        chunk.input = input.data<T>() + first;
      } else if (input.defined()) {
        if (!is_whole) std::fill_n(staged.data() + (count / kStep * kStep), kStep, T{0});
        copy_run(run_at(input, first), run_at(staged.data()), count);
      }
      const bool is_direct = is_whole && hints == 0 && result.dtype() == dtype_of<T>;
      if (is_direct) chunk.output = result.data<T>() + first;
      transform(chunk);
      if (!is_direct) copy_run(run_at(staged.data()), run_at(result, first), count, hints);
    }
    finish_writes(hints);
  });
}

/// Each element is `distribution(bits)`.
template <class T, class Distribution>
void draw_each(RandomState state, const Tensor& result, std::int64_t cost, const Distribution& distribution) {
  using Bits = sampling::BitsFor<T>;
  draw_chunks<T, Bits>(state, {}, result, cost, [&](const Chunk<T, Bits> chunk) {
    const Distribution own = distribution;  // a local copy stays in registers
    for (std::int64_t index = 0; index < chunk.count; index += Twin<T>::kLanes) {
      store_twin<T>(chunk.output + index, own(load_twin<Bits>(chunk.bits + index)));
    }
  });
}

/// Each element is `transform(input, bits)`. Throws `need` unless `is_valid(input)` holds throughout.
template <class T, class Transform, class IsValid>
void draw_for_each(RandomState state, const Tensor& input, const Tensor& result, std::int64_t cost, Transform transform,
                   IsValid is_valid, const char* need) {
  using Bits = sampling::BitsFor<T>;
  draw_chunks<T, Bits>(state, input, result, cost, [&](const Chunk<T, Bits> chunk) {
    const Transform own = transform;
    auto valid = is_valid(Twin<T>(0));
    for (std::int64_t index = 0; index < chunk.count; index += Twin<T>::kLanes) {
      const Twin<T> given = load_twin<T>(chunk.input + index);
      valid = valid & is_valid(given);
      store_twin<T>(chunk.output + index, own(given, load_twin<Bits>(chunk.bits + index)));
    }
    if (!all_lanes(valid)) fail<ValueError>(need);
  });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA
