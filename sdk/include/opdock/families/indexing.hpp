// Any call of an indexing op as one walk over strided tensors, so that a backend needs one kernel that reads through
// indices and one that writes through them.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <opdock/value.hpp>
#include <span>
#include <string_view>

namespace opdock {

/// How a written element meets the one that is there.
enum class Combine : std::uint8_t { assign, add, multiply };

template <class Args>
Combine combine_of(const Args& args) {
  if constexpr (requires { args.reduce; }) {
    if (!args.reduce) return Combine::assign;
    return *args.reduce == Args::Reduce::add ? Combine::add : Combine::multiply;
  } else if constexpr (requires { args.accumulate; }) {
    return args.accumulate ? Combine::add : Combine::assign;
  } else {
    return requires { args.alpha; } || requires { args.src; } ? Combine::add : Combine::assign;
  }
}

/// The factor of each written element.
template <class Args>
Scalar alpha_of(const Args& args) {
  if constexpr (requires { args.alpha; }) return args.alpha;
  return 1;
}

inline bool is_one(const Scalar& number) { return number.to<std::complex<double>>() == 1.0; }

/// The values that an index may have.
struct IndexRange {
  std::int64_t lowest() const { return wraps ? -size : 0; }
  void check(std::int64_t value) const {
    if (value < lowest() || value >= size) refuse(value);
  }
  [[noreturn]] void refuse(std::int64_t value) const {
    fail<IndexError>("'", name, "' must be in [", lowest(), ", ", size - 1, "], got ", value);
  }

  const char* name;  ///< of the argument
  std::int64_t size;
  bool wraps;  ///< whether a negative index counts from the end
};

inline Dims broadcast_indices(const Tensors& indices) {
  Dims shape(indices[0].shape());
  for (const Tensor& each : std::span(indices).subspan(1)) {
    try {
      broadcast_into(shape, each.shape());
    } catch (const ValueError& error) {
      fail<IndexError>("in 'indices', ", error.what());
    }
  }
  return shape;
}

/// The shape of `input` with `positions` in place of `count` dimensions from `dim` on.
inline Dims subscript_shape(const Tensor& input, std::int64_t dim, std::int64_t count, IntSpan positions) {
  Dims shape(input.shape().first(dim));
  shape.append(positions);
  shape.append(input.shape().subspan(dim + count));
  return shape;
}

/// Pairs each element of a `dense` tensor, the result of a read or the source of a write, with one of an `indexed`
/// tensor. At a position p of `shape`, the one is at p * dense_strides, and the other at p * indexed_strides plus each
/// index's value there times its step. Dimensions of size 1 are left out and neighbours merged, but one remains.
///
/// For a write, positions that differ where `indexed_strides` is not zero never meet at one element.
class IndexedWalk {
 public:
  struct Index {
    const Tensor* tensor;
    IndexRange range;
    std::int64_t step;
    std::array<std::int64_t, OPDOCK_MAX_RANK> strides;
  };

  /// `args` are a kernel's, and `dense` has elements or is the source of `args`.
  template <class Args>
  IndexedWalk(const Args& args, const Tensor& indexed, const Tensor& dense) {
    if constexpr (requires { args.indices; }) {
      by_slices(indexed, args.dim, args.indices, broadcast_indices(args.indices), dense, "indices", true);
    } else if constexpr (std::string_view(Args::kSchema).starts_with("embedding")) {
      by_slices(indexed, 0, {&args.input, 1}, args.input.shape(), dense, "input", false);
    } else if constexpr (std::string_view(Args::kSchema).starts_with("index_")) {
      by_slices(indexed, args.dim, {&args.index, 1}, {args.index.numel()}, dense, "index", false);
    } else {
      by_elements(indexed, args.dim, args.index, dense);
    }
  }

  int rank() const { return shape.rank(); }
  std::span<const Index> indices() const { return {indices_.data(), static_cast<std::size_t>(index_count_)}; }

  /// Whether no index changes along `dim`.
  bool repeats_indices(int dim) const {
    return std::ranges::all_of(indices(), [&](const Index& each) { return each.strides[dim] == 0; });
  }

  /// Makes that dimension the last, if any, along which whole runs of the indexed tensor are written.
  void end_with_adjacent_slices() {
    for (int dim = 0; dim < rank() - 1; ++dim) {
      if (indexed_strides[dim] != 1 || !repeats_indices(dim)) continue;
      const auto move_last = [&](std::int64_t* list) { std::rotate(list + dim, list + dim + 1, list + rank()); };
      for (Dims* list : {&shape, &indexed_strides, &dense_strides}) move_last(list->data());
      for (int each = 0; each < index_count_; ++each) move_last(indices_[each].strides.data());
      return;
    }
  }

  std::int64_t count = 1;  ///< of positions
  Dims shape = Dims(1, 1);
  Dims indexed_strides = Dims(1, 0);
  Dims dense_strides = Dims(1, 0);

 private:
  /// Zero where `tensor`, aligned with the last of `rank` dimensions, is broadcast.
  static std::int64_t stride_along(const Tensor& tensor, int dim, int rank) {
    const int own = dim - rank + tensor.ndim();
    return own < 0 || tensor.shape()[own] == 1 ? 0 : tensor.strides()[own];
  }

  void add_index(const Tensor& tensor, const IndexRange& range, std::int64_t step) {
    Index& added = indices_[index_count_++];
    added.tensor = &tensor;
    added.range = range;
    added.step = step;
    added.strides[0] = 0;
  }

  template <class IndexStride>
  void append(std::int64_t size, std::int64_t indexed, std::int64_t dense, IndexStride index_stride) {
    const int last = rank() - 1;
    bool merges = indexed_strides[last] == indexed * size && dense_strides[last] == dense * size;
    for (int each = 0; merges && each < index_count_; ++each) {
      merges = indices_[each].strides[last] == index_stride(each) * size;
    }
    merges |= shape[last] == 1;
    if (merges) {
      shape[last] *= size;
      indexed_strides[last] = indexed;
      dense_strides[last] = dense;
    } else {
      shape.push_back(size);
      indexed_strides.push_back(indexed);
      dense_strides.push_back(dense);
    }
    count *= size;
    for (int each = 0; each < index_count_; ++each)
      indices_[each].strides[merges ? last : last + 1] = index_stride(each);
  }

  void by_elements(const Tensor& indexed, std::int64_t along, const Tensor& index, const Tensor& dense) {
    add_index(index, {.name = "index", .size = indexed.size(along), .wraps = false}, indexed.stride(along));
    if (index.numel() == 0) count = 0;
    for (int dim = 0; count > 0 && dim < index.ndim(); ++dim) {
      if (index.shape()[dim] == 1) continue;
      append(index.shape()[dim], dim == along ? 0 : indexed.strides()[dim], dense.strides()[dim],
             [&](int) { return index.strides()[dim]; });
    }
  }

  void by_slices(const Tensor& indexed, std::int64_t first, std::span<const Tensor> given, IntSpan positions,
                 const Tensor& dense, const char* name, bool wraps) {
    for (const Tensor& each : given) {
      const std::int64_t dim = first + index_count_;
      add_index(each, {.name = name, .size = indexed.size(dim), .wraps = wraps}, indexed.stride(dim));
    }
    if (indexed.ndim() == 0) return;
    const int added = positions.rank() - index_count_;
    const int dense_rank = indexed.ndim() + added;
    for (int dim = 0; dim < dense_rank; ++dim) {
      const int position = dim - static_cast<int>(first);
      const bool is_indexed = position >= 0 && position < positions.rank();
      const int own = position < 0 ? dim : dim - added;
      const std::int64_t size = is_indexed ? positions[position] : indexed.shape()[own];
      if (size == 1) continue;
      append(size, is_indexed ? 0 : indexed.strides()[own], stride_along(dense, dim, dense_rank),
             [&](int each) { return is_indexed ? stride_along(given[each], position, positions.rank()) : 0; });
    }
  }

  int index_count_ = 0;
  std::array<Index, OPDOCK_MAX_RANK> indices_;
};

/// The tensor whose elements an op writes through its indices.
template <class Args>
const Tensor& source_of(const Args& args) {
  if constexpr (requires { args.src; }) {
    return args.src;
  } else if constexpr (requires { args.source; }) {
    return args.source;
  } else {
    return args.values;
  }
}

}  // namespace opdock
