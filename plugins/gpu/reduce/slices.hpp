// The slices along one dimension of a contiguous tensor, and their tiles, each of which a team holds in registers.
#pragma once

#include <cstdint>
#include <opdock/gpu/offsets.hpp>
#include <opdock/tensor.hpp>

#include "reduce/team.hpp"

namespace opdock::gpu::folding {

/// The tensor is slabs of `length` rows, whose `columns` are the slices.
struct Slices {
  std::int64_t count;
  std::int64_t length = 1;
  Divider columns;

  /// Along the dimensions from `first` to `last`.
  Slices(const Tensor& tensor, std::int64_t first, std::int64_t last) {
    std::int64_t width = 1;
    for (std::int64_t dim = first; dim < tensor.ndim(); ++dim) (dim <= last ? length : width) *= tensor.shape()[dim];
    count = tensor.numel() / length;
    columns = Divider(width);
  }

  /// Between the elements of a slice.
  OPDOCK_ANYWHERE std::int64_t stride() const { return columns.divisor(); }
  OPDOCK_GPU std::int64_t offset(std::int64_t slice) const {
    const Divider::Result slab = columns.divide(slice);
    return slab.quotient * length * stride() + slab.remainder;
  }
};

/// Which tile of which slice each team of a launch has. Blocks go through all slices before the next tile.
class Tiling {
 public:
  struct Tile {
    std::int64_t slice;     ///< past the last, for an idle team
    std::int64_t number;    ///< in its slice
    std::int64_t position;  ///< of its first element
    int length;             ///< 0 for an idle team
  };

  /// Each member of a team holds up to `items` elements.
  Tiling(const Slices& all, Team each, int items, int threads)
      : slices(all),
        team(each),
        teams_per_block(threads / team.size()),
        tile_length(team.size() * items),
        tiles_per_slice(divide_up(slices.length, tile_length)),
        blocks_per_tile_(divide_up(slices.count, teams_per_block)) {}

  std::int64_t blocks() const { return blocks_per_tile_.divisor() * tiles_per_slice; }

  OPDOCK_GPU Tile tile(std::int64_t block, int team_number) const {
    const Divider::Result place = blocks_per_tile_.divide(block);
    const std::int64_t slice = place.remainder * teams_per_block + team_number;
    const std::int64_t position = place.quotient * tile_length;
    const std::int64_t left = slice < slices.count ? slices.length - position : 0;
    return {slice, place.quotient, position, left < tile_length ? static_cast<int>(left) : tile_length};
  }

  Slices slices;
  Team team;
  int teams_per_block;
  int tile_length;
  std::int64_t tiles_per_slice;

 private:
  Divider blocks_per_tile_;
};

}  // namespace opdock::gpu::folding
