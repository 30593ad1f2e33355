// A copy between tensors that are contiguous along different dimensions, through tiles in shared memory, so that both
// are accessed in whole packs.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {

/// The source is contiguous along the rows of a tile, and the target along its columns.
template <class T>
struct Transpose {
  static constexpr int kThreads = 256;
  static constexpr int kPack = kPackSize<T>;
  static constexpr int kEdge = (sizeof(T) <= 4 ? 64 : 32) * (sizeof(T) == 1 ? 2 : 1);
  static constexpr int kPacksPerLine = kEdge / kPack;
  static constexpr int kLinesAtOnce = kThreads / kPacksPerLine;
  static constexpr int kSteps = kEdge / kLinesAtOnce;

  /// The padding spreads a column over the banks.
  struct Shared {
    T tile[kEdge][kEdge + (sizeof(T) < 4 ? 4 / sizeof(T) : 1)];
  };

  /// Its strides are the source's, then the target's.
  struct Side {
    std::int64_t size;
    std::array<std::int64_t, 2> strides;
    Divider tiles;

    explicit Side(const Layout<2>::Dim& dim)
        : size(dim.size), strides(dim.strides), tiles(divide_up(dim.size, kEdge)) {}
  };

  const T* source;
  T* target;
  Side rows;
  Side columns;
  Offsets<2> batch;

  OPDOCK_GPU void operator()(Thread thread, Shared& shared) const {
    const Divider::Result across = columns.tiles.divide(thread.block);
    const Divider::Result down = rows.tiles.divide(across.quotient);
    const std::int64_t top = down.remainder * kEdge;
    const std::int64_t left = across.remainder * kEdge;
    const int height = pack_count<kEdge>(rows.size - top);
    const int width = pack_count<kEdge>(columns.size - left);
    const std::array<std::int64_t, 2> offsets = batch.at(down.quotient);
    const auto offset = [&](int k, int row, int column) {
      return offsets[k] + (top + row) * rows.strides[k] + (left + column) * columns.strides[k];
    };
    const int start = thread.index % kPacksPerLine * kPack;
    const int line = thread.index / kPacksPerLine;

    Packed<T, kPack> packs[kSteps] = {};
    OPDOCK_UNROLL
    for (int step = 0; step < kSteps; ++step) {
      const int row = line + step * kLinesAtOnce;
      if (row >= height || start >= width) continue;
      packs[step] = Packed<T, kPack>::gather(source + offset(0, row, start), columns.strides[0],
                                             pack_count<kPack>(width - start));
    }
    OPDOCK_UNROLL
    for (int step = 0; step < kSteps; ++step) {
      OPDOCK_UNROLL
      for (int item = 0; item < kPack; ++item)
        shared.tile[line + step * kLinesAtOnce][start + item] = packs[step].at(item);
    }
    sync_block();
    OPDOCK_NO_UNROLL
    for (int column = line; column < width && start < height; column += kLinesAtOnce) {
      Pack<T> pack;
      OPDOCK_UNROLL
      for (int item = 0; item < kPack; ++item) pack[item] = shared.tile[start + item][column];
      scatter_pack(target + offset(1, start, column), rows.strides[1], pack_count<kPack>(height - start), pack);
    }
  }
};

/// `layout` has the source's strides and then the target's. The source is contiguous along `dim`, and the target along
/// the last one.
template <class T>
void transpose(const Queue& queue, Layout<2> layout, int dim, const T* source, T* target) {
  const typename Transpose<T>::Side rows(layout.take_last());
  const typename Transpose<T>::Side columns(layout.take(dim));
  queue.launch(layout.numel() * rows.tiles.divisor() * columns.tiles.divisor(),
               Transpose<T>{source, target, rows, columns, Offsets<2>(layout)});
}

}  // namespace opdock::gpu
