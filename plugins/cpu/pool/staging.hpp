// Copies between a tile of a tensor and its buffer.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "order/buffer.hpp"
#include "pool/pool.hpp"

namespace opdock::cpu {

/// How a tile's elements must lie for a method.
enum class Adjacent : std::uint8_t { none, planes, columns };

struct PoolRegion {
  PoolDims origin;
  PoolDims extent;
};

/// As few tile copies as the strides allow, each over the dimensions in which the two sides' elements are closest.
inline void copy_region(OpdockTileCopyFn copy, const PoolBox& from, const PoolBox& to, const PoolRegion& region) {
  struct Dim {
    std::int64_t size = 1, from = 0, to = 0;
  };
  std::array<Dim, 4> dims;
  int rank = 0;
  for (int dim = 3; dim >= 0; --dim) {
    if (region.extent[dim] == 1) continue;
    int place = rank++;
    dims[place] = {region.extent[dim], from.strides[dim], to.strides[dim]};
    for (; place > 0 && std::abs(dims[place].to) < std::abs(dims[place - 1].to); --place) {
      std::swap(dims[place], dims[place - 1]);
    }
  }
  for (int dim = rank - 1; dim > 0; --dim) {
    Dim& inner = dims[dim - 1];
    if (dims[dim].from != inner.from * inner.size || dims[dim].to != inner.to * inner.size) continue;
    inner.size *= dims[dim].size;
    std::shift_left(dims.begin() + dim, dims.end(), 1);
    dims[--rank] = {};
  }
  for (int dim = 2; dim < rank; ++dim) {
    if (std::abs(dims[dim].from) < std::abs(dims[1].from)) std::swap(dims[dim], dims[1]);
  }

  const auto tile_of = [&](const PoolBox& box, std::int64_t Dim::* stride, std::int64_t outer, std::int64_t inner) {
    const std::int64_t offset = box.offset_of(region.origin) + outer * dims[3].*stride + inner * dims[2].*stride;
    return OpdockTile{.data = static_cast<std::byte*>(box.data) + offset * size_of(box.dtype),
                      .row_stride = dims[1].*stride,
                      .column_stride = dims[0].*stride,
                      .dtype = to_c(box.dtype)};
  };
  for (std::int64_t outer = 0; outer < dims[3].size; ++outer) {
    for (std::int64_t inner = 0; inner < dims[2].size; ++inner) {
      const OpdockTile source = tile_of(from, &Dim::from, outer, inner);
      const OpdockTile target = tile_of(to, &Dim::to, outer, inner);
      copy(&source, &target, dims[1].size, dims[0].size, 0);
    }
  }
}

/// One thread's stand-in for one tensor.
class PoolBuffer {
 public:
  /// Room for `region` of a tensor that has `strides`. If nothing need be adjacent, it keeps their order.
  PoolBox hold(const PoolRegion& region, const PoolDims& strides, DType dtype, Adjacent adjacent) {
    std::array order = adjacent == Adjacent::planes ? std::array{0, 3, 2, 1} : std::array{3, 2, 1, 0};
    if (adjacent == Adjacent::none) std::ranges::sort(order, {}, [&](int dim) { return std::abs(strides[dim]); });
    PoolBox box{.dtype = dtype};
    std::int64_t count = 1;
    for (const int dim : order) {
      box.strides[dim] = count;
      count *= region.extent[dim];
    }
    bytes_.grow(count * size_of(dtype), 0);
    box.data = bytes_.data();
    box.offset = -box.offset_of(region.origin);
    return box;
  }

 private:
  Buffer<std::byte> bytes_;
};

}  // namespace opdock::cpu
