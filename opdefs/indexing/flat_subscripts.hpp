// The decompositions of `index_static` and `index_put_static_`, over `gather` and `scatter_`.
#pragma once

#include <cstdint>
#include <opdock/args/indexing.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/unary.hpp>
#include <opdock/ops/views.hpp>

#include "shared.hpp"

namespace opdock::rules {

/// A subscript as one index along the middle dimension of three, into which `input` is reshaped.
struct FlatSubscript {
  FlatSubscript(const Tensor& input, const Tensors& indices, std::int64_t dim) {
    const IntSpan sizes = input.shape().subspan(dim, indices.size());
    const Dims positions = broadcast_indices(indices);
    const std::int64_t outer = count_elements(input.shape().first(dim));
    const std::int64_t inner = count_elements(input.shape().subspan(dim + indices.size()));
    picked_shape = subscript_shape(input, dim, indices.count, positions);
    input_shape = {outer, count_elements(sizes), inner};
    for (std::size_t each = 0; each < indices.size(); ++each) {
      const Tensor wrapped = checked_and_wrapped(to(indices[each], DType::int64), sizes[each]);
      index = each == 0 ? wrapped : add(wrapped, index, sizes[each]);
    }
    index = broadcast_to(reshape(index, {1, index.numel(), 1}), {outer, index.numel(), inner});
  }

  static Tensor checked_and_wrapped(const Tensor& index, std::int64_t size) {
    const IndexRange range{.name = "indices", .size = size, .wraps = true};
    range.check(item(amax(index)).to<std::int64_t>());
    range.check(~item(amax(bitwise_not(index))).to<std::int64_t>());
    return remainder(index, size);
  }

  Dims input_shape;
  Dims picked_shape;
  Tensor index;
};

inline Tensor subscript_by_gather(const args::index_static& args) {
  const FlatSubscript flat(args.input, args.indices, args.dim);
  return reshape(gather(reshape(args.input, flat.input_shape), 1, flat.index), flat.picked_shape);
}

inline Tensor put_by_scatter(const args::index_put_static_& args) {
  if (count_elements(broadcast_indices(args.indices)) == 0) return args.input;
  const FlatSubscript flat(args.input, args.indices, args.dim);
  const Tensor target = contiguous(args.input);
  const Tensor values = reshape(broadcast_to(args.values, flat.picked_shape), flat.index.shape());
  scatter_(reshape(target, flat.input_shape), 1, flat.index, values, reduce_of(args));
  return args.input.is_contiguous() ? args.input : copy_(args.input, target);
}

}  // namespace opdock::rules
