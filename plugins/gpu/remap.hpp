// The kernel of ops that only move elements, where each mapped axis says where its positions come from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/families/mapped_axes.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {

/// `Map::source(position)` is a position of the input, or negative for the constant. Steps are in bytes.
template <class Map, int MaxRank>
struct Remapping {
  struct Axis {
    Divider count;
    std::int64_t input_step;
    std::int64_t result_step;
    Map map;
    bool is_mapped;
  };

  const std::byte* input;
  std::byte* result;
  std::int64_t words;
  Divider cell_words;  ///< those that are adjacent on both sides
  TwoWords fill;
  int rank;
  Axis axes[MaxRank];
};

template <class Word, class Map, int MaxRank>
struct RemapWords : Remapping<Map, MaxRank> {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= this->words) return;
    Divider::Result place = this->cell_words.divide(thread.global);
    const std::int64_t in_cell = place.remainder * std::int64_t{sizeof(Word)};
    std::int64_t from = in_cell;
    std::int64_t to = in_cell;
    bool is_filled = false;
    OPDOCK_NO_UNROLL
    for (int index = this->rank - 1; index >= 0; --index) {
      const auto& axis = this->axes[index];
      place = axis.count.divide(place.quotient);
      const std::int64_t source = axis.is_mapped ? axis.map.source(place.remainder) : place.remainder;
      is_filled |= source < 0;
      from += source * axis.input_step;
      to += place.remainder * axis.result_step;
    }
    const auto* const source = reinterpret_cast<const Word*>(this->input + (is_filled ? 0 : from));
    store_pack(reinterpret_cast<Word*>(this->result + to), is_filled ? constant(in_cell) : load_pack<1>(source));
  }

  /// A word may be half of a complex number.
  OPDOCK_GPU Pack<Word, 1> constant(std::int64_t in_cell) const {
    if constexpr (sizeof(Word) == 16) {
      return {this->fill};
    } else {
      return {static_cast<Word>(((in_cell & 8) != 0 ? this->fill.high : this->fill.low) >> ((in_cell & 7) * 8))};
    }
  }
};

/// `map_of(axis)` gives the Map of each of the `mapped` dimensions, and `fill` is null or 16 bytes of the constant.
template <int MaxRank, class MapOf>
void remap(Queue& queue, const Tensor& input, const Tensor& result, DimSet mapped, MapOf map_of, const void* fill) {
  MappedAxes axes(input, result, mapped, memory_order(input, result));
  using Map = decltype(map_of(axes[0]));
  const std::int64_t size = size_of(input.dtype());
  const std::int64_t cell_bytes = axes.take_cell() * size;
  Remapping<Map, MaxRank> kernel{};
  kernel.input = data<std::byte>(input);
  kernel.result = data<std::byte>(result);
  kernel.rank = axes.rank();
  if (fill != nullptr) std::memcpy(&kernel.fill, fill, sizeof kernel.fill);
  std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(kernel.input) |
                        reinterpret_cast<std::uintptr_t>(kernel.result) | cell_bytes | kPackBytes;
  for (int index = 0; index < axes.rank(); ++index) {
    const MappedAxis& axis = axes[index];
    kernel.axes[index] = {Divider(axis.count), axis.input_stride * size, axis.result_stride * size,
                          axis.is_mapped() ? map_of(axis) : Map{}, axis.is_mapped()};
    bits |= (axis.input_stride | axis.result_stride) * size;
  }
  const auto word_bytes = static_cast<std::int64_t>(bits & -bits);
  kernel.words = result.numel() * size / word_bytes;
  kernel.cell_words = Divider(cell_bytes / word_bytes);
  visit_size(word_bytes,
             [&]<class Word>() { queue.launch_threads(kernel.words, RemapWords<Word, Map, MaxRank>{kernel}); });
}

}  // namespace opdock::gpu
