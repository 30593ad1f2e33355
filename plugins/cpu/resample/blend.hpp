// One pass of a separable filter: each slice of the result is a weighted sum of neighbouring slices of the input.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/resampling.hpp>

#include "copy/copy.hpp"
#include "order/buffer.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::resample {

/// The taps and weights of a range of positions of one axis.
template <class T>
class TapTable {
 public:
  /// Does nothing if it holds that range already.
  void cover(const ResampledAxis& axis, std::int64_t begin, std::int64_t end) {
    if (begin == begin_ && end - begin == count_) return;
    begin_ = begin;
    count_ = end - begin;
    stride_ = axis.most_taps();
    fraction_bits_ = axis.fraction_bits;
    taps_.grow(count_, 0);
    weights_.grow(count_ * stride_, 0);
    for (std::int64_t at = 0; at < count_; ++at) taps_[at] = axis.taps(begin + at, &weights_[at * stride_]);
  }

  std::int64_t count() const { return count_; }
  int fraction_bits() const { return fraction_bits_; }
  /// Positions count from the start of the range.
  Taps taps(std::int64_t at) const { return taps_[at]; }
  const TapWeight<T>* weights(std::int64_t at) const { return &weights_[at * stride_]; }

  /// All that the positions from `begin` up to `end` read.
  Taps sources(std::int64_t begin, std::int64_t end) const {
    Taps all = taps_[begin];
    for (std::int64_t at = begin; at < end; ++at)
      all.count = std::max(all.count, taps_[at].first + taps_[at].count - all.first);
    return all;
  }

 private:
  std::int64_t begin_ = 0;
  std::int64_t count_ = 0;
  std::int64_t stride_ = 0;
  int fraction_bits_ = 0;
  Buffer<Taps> taps_;
  Buffer<TapWeight<T>> weights_;
};

/// The sum for one position, of `count` slices that are `stride` apart.
template <class T>
struct Blend {
  /// The vectors that one step takes, where the slices are long enough.
  static constexpr int kVectors = std::is_integral_v<T> ? 1 : 4;

  const TapWeight<T>* weights;
  std::int64_t count;
  std::int64_t stride;
  int fraction_bits;

  OPDOCK_LANEWISE T element(const T* from) const {
    TapWeight<T> sum = weights[0] * from[0];
    for (std::int64_t tap = 1; tap < count; ++tap) sum += weights[tap] * from[tap * stride];
    if constexpr (std::is_integral_v<T>) sum = std::clamp((sum + (1 << (fraction_bits - 1))) >> fraction_bits, 0, 255);
    return static_cast<T>(sum);
  }

  template <int Count>
  OPDOCK_LANEWISE void vectors(const T* from, T* to) const
    requires std::is_floating_point_v<T>
  {
    constexpr std::int64_t kLanes = Vec<T>::kLanes;
    std::array<Vec<T>, Count> sums;
#pragma GCC unroll 4
    for (int each = 0; each < Count; ++each) sums[each] = load(from + (each * kLanes)) * weights[0];
    for (std::int64_t tap = 1; tap < count; ++tap) {
      from += stride;
      const Vec<T> weight = weights[tap];
#pragma GCC unroll 4
      for (int each = 0; each < Count; ++each) sums[each] = fma(load(from + (each * kLanes)), weight, sums[each]);
    }
#pragma GCC unroll 4
    for (int each = 0; each < Count; ++each) store(to + (each * kLanes), sums[each]);
  }

  /// Bytes are multiplied two taps at a time, as pairs of int16.
  template <int Count>
  OPDOCK_LANEWISE void vectors(const T* from, T* to) const
    requires std::is_integral_v<T>
  {
    const TagOf<std::uint8_t> bytes;
    const TagOf<std::int16_t> shorts;
    const TagOf<std::int32_t> words;
    std::array<Vec<std::int32_t>, 4> sums;
    sums.fill(1 << (fraction_bits - 1));
    for (std::int64_t tap = 0; tap < count; tap += 2, from += 2 * stride) {
      const bool is_pair = tap + 1 < count;
      const auto first = hn::LoadU(bytes, from);
      const auto second = hn::LoadU(bytes, is_pair ? from + stride : from);
      const auto pair =
          hn::BitCast(shorts, hn::Set(words, (weights[tap] & 0xFFFF) | (is_pair ? weights[tap + 1] << 16 : 0)));
      const auto add = [&](int half, auto mixed) OPDOCK_INLINED {
        const auto low = hn::BitCast(shorts, hn::InterleaveLower(bytes, mixed, hn::Zero(bytes)));
        const auto high = hn::BitCast(shorts, hn::InterleaveUpper(bytes, mixed, hn::Zero(bytes)));
        sums[2 * half] += hn::WidenMulPairwiseAdd(words, low, pair);
        sums[(2 * half) + 1] += hn::WidenMulPairwiseAdd(words, high, pair);
      };
      add(0, hn::InterleaveLower(bytes, first, second));
      add(1, hn::InterleaveUpper(bytes, first, second));
    }
    // Both the interleaving and this narrowing stay within blocks of 16 bytes, so the order comes back.
    const auto narrow = [&](int half) OPDOCK_INLINED {
      return hn::ReorderDemote2To(shorts, (sums[2 * half] >> fraction_bits).raw,
                                  (sums[(2 * half) + 1] >> fraction_bits).raw);
    };
    hn::StoreU(hn::ReorderDemote2To(bytes, narrow(0), narrow(1)), bytes, to);
  }

  OPDOCK_LANEWISE void slice(const T* from, T* to) const {
    constexpr std::int64_t kLanes = Vec<T>::kLanes;
    std::int64_t at = 0;
    for (; at + (kVectors * kLanes) <= stride; at += kVectors * kLanes) vectors<kVectors>(from + at, to + at);
    for (; at < stride; at += kLanes) {
      const std::int64_t inside = std::min(at, stride - kLanes);
      vectors<1>(from + inside, to + inside);
    }
  }
};

/// Writes the positions from `begin` up to `end`. Slices have `length` elements, and `from` is slice number `first`.
template <class T>
[[gnu::noinline]] void blend_slices(const TapTable<T>& table, std::int64_t begin, std::int64_t end, const T* from,
                                    std::int64_t first, T* to, std::int64_t length) {
  const auto for_each_position = [&](auto write) OPDOCK_INLINED {
    for (std::int64_t at = begin; at < end; ++at, to += length) {
      const Taps taps = table.taps(at);
      write(Blend<T>{table.weights(at), taps.count, length, table.fraction_bits()},
            from + ((taps.first - first) * length));
    }
  };
  if (length == Blend<T>::kVectors * Vec<T>::kLanes) {
    for_each_position([&](Blend<T> blend, const T* source)
                          OPDOCK_INLINED { blend.template vectors<Blend<T>::kVectors>(source, to); });
  } else if (length >= Vec<T>::kLanes) {
    for_each_position([&](Blend<T> blend, const T* source) OPDOCK_INLINED { blend.slice(source, to); });
  } else {
    for_each_position([&](Blend<T> blend, const T* source) OPDOCK_INLINED {
      for (std::int64_t index = 0; index < length; ++index) to[index] = blend.element(source + index);
    });
  }
}

/// A contiguous block, around the axis of a pass.
struct PassShape {
  std::int64_t lines;
  Taps held;  ///< the positions of the axis that each line of the input holds
  std::int64_t length;
};

/// Where slices are shorter than a vector, a group of lines is transposed, so that each line gets a lane.
template <class T>
void blend_transposed(const TapTable<T>& table, const PassShape& shape, const T* from, T* to) {
  constexpr std::int64_t kGroup = Blend<T>::kVectors * Vec<T>::kLanes;
  constexpr std::int64_t kBufferBytes = 12 << 10;
  const auto [lines, held, length] = shape;
  const std::int64_t from_step = held.count * length;
  const std::int64_t to_step = table.count() * length;
  const std::int64_t pieces = divide_up(std::max(from_step, to_step) * kGroup * std::int64_t{sizeof(T)}, kBufferBytes);
  const std::int64_t piece = divide_up(divide_up(table.count(), pieces), 16) * 16;
  const auto transpose = [](const T* source, std::int64_t source_step, T* target, std::int64_t target_step,
                            std::int64_t rows, std::int64_t columns) {
    const OpdockTile read{const_cast<T*>(source), 1, source_step, to_c(dtype_of<T>)};
    const OpdockTile written{target, target_step, 1, read.dtype};
    copy_tile(&read, &written, rows, columns, 0);
  };
  Buffer<T> gathered;
  const Buffer<T> blended(std::min(piece, table.count()) * length * kGroup);
  for (std::int64_t line = 0; line < lines; line += kGroup) {
    const std::int64_t group = std::max(std::min(kGroup, lines - line), std::min(lines, Vec<T>::kLanes));
    const std::int64_t top = std::min(line, lines - group);
    const std::int64_t lanes = divide_up(group, Vec<T>::kLanes) * Vec<T>::kLanes;
    for (std::int64_t begin = 0; begin < table.count(); begin += piece) {
      const std::int64_t end = std::min(begin + piece, table.count());
      const Taps read = table.sources(begin, end);
      gathered.grow(read.count * length * kGroup, 0);
      // Stale lanes could hold subnormals, which are slow.
      if (group < lanes) std::fill_n(gathered.data(), read.count * length * lanes, T{0});
      transpose(from + (top * from_step) + ((read.first - held.first) * length), from_step, gathered.data(), lanes,
                read.count * length, group);
      blend_slices(table, begin, end, gathered.data(), read.first, blended.data(), length * lanes);
      transpose(blended.data(), lanes, to + (top * to_step) + (begin * length), to_step, group, (end - begin) * length);
    }
  }
}

template <class T>
void blend_axis(const TapTable<T>& table, const PassShape& shape, const T* from, T* to) {
  if (shape.length < Vec<T>::kLanes && shape.lines >= 4) return blend_transposed(table, shape, from, to);
  for (std::int64_t line = 0; line < shape.lines; ++line) {
    blend_slices(table, 0, table.count(), from + (line * shape.held.count * shape.length), shape.held.first,
                 to + (line * table.count() * shape.length), shape.length);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::resample
