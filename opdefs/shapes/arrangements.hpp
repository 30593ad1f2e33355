// `flip`, `roll`, `tile` and `batch_to_space_nd`, as copies between views.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/args/shapes.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/shapes.hpp>
#include <opdock/ops/views.hpp>
#include <vector>

#include "../composing.hpp"
#include "copied_box.hpp"

namespace opdock::rules {

inline Tensor flipped(const args::flip& args, const Tensor& out) {
  const Tensor& input = args.input;
  const DimSet chosen = wrap_dims(args.dims, input.ndim(), "dims");
  Dims strides(input.strides());
  std::int64_t offset = 0;
  for (int dim = 0; dim < input.ndim() && input.numel() > 0; ++dim) {
    if (!contains(chosen, dim)) continue;
    offset += (input.shape()[dim] - 1) * strides[dim];
    strides[dim] = -strides[dim];
  }
  return copy_(out_or_like(out, input), input.as_strided(input.shape(), strides, offset));
}

/// Each of `shifts` is below its size.
inline void roll_into(const Tensor& result, const Tensor& input, IntSpan shifts) {
  copy_in_parts(result, input, 2, [&](CopiedBox& box, int dim, int part) {
    const std::int64_t to = result.strides()[dim];
    const std::int64_t from = input.strides()[dim];
    const std::int64_t moved = input.shape()[dim] - shifts[dim];
    if (part == 0) box.along(moved, to, from).shift(shifts[dim] * to, 0);
    if (part == 1) box.along(shifts[dim], to, from).shift(0, moved * from);
  });
}

inline Tensor rolled(const args::roll& args, const Tensor& out) {
  const Tensor& input = args.input;
  if (args.shifts.size() != std::max<std::size_t>(args.dims.size(), 1)) {
    fail<ValueError>("'shifts' needs one number for each of 'dims', or one in all if there are none; got ",
                     IntSpan(args.shifts), " for ", IntSpan(args.dims));
  }
  const auto within = [](std::int64_t shift, std::int64_t size) {
    return size == 0 ? 0 : ((shift % size) + size) % size;
  };
  if (args.dims.empty()) {
    Tensor result = out_or_new(out.defined() && out.is_contiguous() ? out : Tensor(), input.shape(), input);
    roll_into(result.as_strided({input.numel()}, {1}), reshape(input, -1), {within(args.shifts[0], input.numel())});
    return result;
  }
  if (input.ndim() == 0) fail<IndexError>("'dims' is ", IntSpan(args.dims), ", and a 0-d tensor has no dimensions");
  Dims shifts(input.ndim(), 0);
  for (std::size_t index = 0; index < args.dims.size(); ++index) {
    const std::int64_t dim = wrap_dim(args.dims[index], input.ndim(), "dims");
    shifts[dim] = within(shifts[dim] + within(args.shifts[index], input.shape()[dim]), input.shape()[dim]);
  }
  Tensor result = out_or_like(out, input);
  roll_into(result, input, shifts);
  return result;
}

inline Tensor tiled(const args::tile& args, const Tensor& out) {
  const Tensor& input = args.input;
  const int rank = std::max(input.ndim(), args.dims.count);
  const auto times = [&](int dim) { return dim < rank - args.dims.count ? 1 : args.dims.end()[dim - rank]; };
  const auto size = [&](int dim) { return dim < rank - input.ndim() ? 1 : input.shape().end()[dim - rank]; };
  Dims shape;
  for (int dim = 0; dim < rank; ++dim) {
    if (times(dim) < 0) fail<ValueError>("'dims' cannot be negative, got ", IntSpan(args.dims));
    shape.push_back(count_elements({times(dim), size(dim)}));
  }
  Tensor result = out_or_new(out, shape, input);
  if (result.numel() == 0) return result;

  // `copy_` would take one short row at a time, where `cat` takes a column of them.
  int last = rank - 1;
  while (last > 0 && times(last) == 1) --last;
  const std::int64_t row = last > 0 ? count_elements(IntSpan(shape).subspan(last)) : result.numel();
  if (last > rank - input.ndim() && times(last) > 1 && row < 64 && input.numel() > 16 * row) {
    const std::vector<Tensor> copies(times(last), input);
    Dims others(args.dims);
    others.end()[last - rank] = 1;
    if (count_elements(others) == 1 && rank == input.ndim()) return cat_out(result, copies, last);
    return tile_out(result, cat(copies, last - rank), others);
  }

  CopiedBox box;
  for (int dim = 0; dim < rank; ++dim) {
    const std::int64_t to = result.strides()[dim];
    box.along(times(dim), size(dim) * to, 0);
    if (size(dim) > 1) box.along(size(dim), to, input.strides().end()[dim - rank]);
  }
  box.copy(result, input);
  return result;
}

/// For each dimension of the input: by how much it grows, and what it then loses at its start.
struct SpaceBlocks {
  Dims factors;
  Dims crops;
  Dims shape;

  explicit SpaceBlocks(const args::batch_to_space_nd& args)
      : factors(args.input.ndim(), 1), crops(args.input.ndim(), 0), shape(args.input.shape()) {
    const int count = args.crops.count / 2;
    if (args.crops.count % 2 != 0 || count == 0 || count >= shape.rank()) {
      fail<ValueError>("'crops' needs a pair for each of some of the last ", std::max(shape.rank() - 1, 0),
                       " dimensions, got ", IntSpan(args.crops));
    }
    if (args.block_shape.count != count && args.block_shape.count != 1) {
      fail<ValueError>("'block_shape' is ", IntSpan(args.block_shape), ", and 'crops' has ", count, " pairs");
    }
    for (int index = 0; index < count; ++index) {
      const int dim = shape.rank() - count + index;
      factors[dim] = args.block_shape[args.block_shape.count == 1 ? 0 : index];
      if (factors[dim] < 1 || shape[0] % factors[dim] != 0) {
        fail<ValueError>("'block_shape' must be positive, with a product that divides the batch of ",
                         args.input.size(0), "; got ", IntSpan(args.block_shape));
      }
      shape[0] /= factors[dim];
      const std::int64_t size = count_elements({shape[dim], factors[dim]});
      const std::int64_t start = crops[dim] = args.crops[2 * static_cast<std::size_t>(index)];
      const std::int64_t end = args.crops[(2 * static_cast<std::size_t>(index)) + 1];
      if (start < 0 || end < 0 || start > size - end) {
        fail<ValueError>("'crops' cannot take ", start, " and ", end, " from the ", size, " positions of dimension ",
                         dim);
      }
      shape[dim] = size - start - end;
    }
  }
};

/// The crops cut each dimension into the end of a block, whole blocks, and the start of one.
inline Tensor batch_in_space(const args::batch_to_space_nd& args, const Tensor& out) {
  const Tensor& input = args.input;
  const SpaceBlocks blocks(args);
  Tensor result = out_or_new(out, blocks.shape, input);
  if (result.numel() == 0) return result;
  Dims within_block(input.ndim(), result.size(0) * input.stride(0));
  for (int dim = input.ndim() - 1; dim > 0; --dim) within_block[dim - 1] = within_block[dim] * blocks.factors[dim];

  copy_in_parts(result, input, 3, [&](CopiedBox& box, int dim, int part) {
    const std::int64_t factor = blocks.factors[dim];
    const std::int64_t size = result.shape()[dim];
    const std::int64_t head = std::min((factor - (blocks.crops[dim] % factor)) % factor, size);
    const std::int64_t tail = (size - head) % factor;
    const std::array<std::int64_t, 3> starts{0, head, size - tail};
    const std::array<std::int64_t, 3> lengths{head, factor, tail};
    const std::int64_t position = blocks.crops[dim] + starts[part];
    const std::int64_t to = result.strides()[dim];
    const std::int64_t from = input.strides()[dim];
    box.along(part == 1 ? (size - head) / factor : 1, factor * to, from)
        .along(lengths[part], to, within_block[dim])
        .shift(starts[part] * to, (position / factor * from) + (position % factor * within_block[dim]));
  });
  return result;
}

}  // namespace opdock::rules
