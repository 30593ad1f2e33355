// Elements as keys: unsigned integers of their own width that compare as the elements sort. A kernel is compiled once
// for keys of 64 bits and once for all narrower ones.
#pragma once

#include <bit>
#include <cstdint>
#include <opdock/families/ordering.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {

/// The bits that number `count` > 0 things.
inline int bits_for(std::int64_t count) { return 64 - std::countl_zero(static_cast<std::uint64_t>(count - 1)); }

/// Calls `visit.template operator()<Key>()` with the type that holds the keys of `dtype`.
template <class Visit>
void visit_key(DType dtype, Visit visit) {
  size_of(dtype) == 8 ? visit.template operator()<std::uint64_t>() : visit.template operator()<std::uint32_t>();
}

/// The elements of a contiguous tensor.
template <class Key>
class SortKeys {
 public:
  explicit SortKeys(const Tensor& tensor, bool descending = false)
      : data_(tensor.raw_data()),
        bits_(static_cast<int>(8 * size_of(tensor.dtype()))),
        is_bool_(tensor.dtype() == DType::boolean),
        sign_(is_bool_ || tensor.dtype() == DType::uint8 ? 0 : Key{1} << (bits_ - 1)),
        infinity_(static_cast<Key>(infinity_bits(tensor.dtype()))),
        flip_(descending ? all_ones() : 0) {}

  OPDOCK_ANYWHERE int bits() const { return bits_; }
  OPDOCK_ANYWHERE Key all_ones() const { return ~Key{0} >> (8 * static_cast<int>(sizeof(Key)) - bits_); }
  OPDOCK_GPU bool is_nan(Key key) const { return infinity_ != 0 && (key ^ flip_) == all_ones(); }

  OPDOCK_GPU Key operator[](std::int64_t offset) const {
    const Key element = load(offset);
    if (infinity_ == 0) return (is_bool_ ? Key{element != 0} : element ^ sign_) ^ flip_;
    const Key magnitude = element & ~sign_;
    if (magnitude > infinity_) return all_ones() ^ flip_;
    return (element == magnitude ? sign_ + magnitude : sign_ - magnitude) ^ flip_;
  }

  /// Copies an element, as it is, into another tensor of the dtype.
  OPDOCK_GPU void copy(std::int64_t offset, void* to, std::int64_t place) const {
    const Key element = load(offset);
    if (is_full()) {
      static_cast<Key*>(to)[place] = element;
    } else if (bits_ == 16) {
      static_cast<std::uint16_t*>(to)[place] = static_cast<std::uint16_t>(element);
    } else {
      static_cast<std::uint8_t*>(to)[place] = static_cast<std::uint8_t>(element);
    }
  }

 private:
  OPDOCK_GPU bool is_full() const { return sizeof(Key) == 8 || bits_ == 32; }
  OPDOCK_GPU Key load(std::int64_t offset) const {
    if (is_full()) return static_cast<const Key*>(data_)[offset];
    return bits_ == 16 ? static_cast<const std::uint16_t*>(data_)[offset]
                       : static_cast<const std::uint8_t*>(data_)[offset];
  }

  const void* data_;
  int bits_;
  bool is_bool_;
  Key sign_;
  Key infinity_;
  Key flip_;
};

/// A key with the position that breaks its ties.
template <class Key>
struct Ranked {
  friend OPDOCK_ANYWHERE bool operator<(Ranked a, Ranked b) {
    return a.key != b.key ? a.key < b.key : a.position < b.position;
  }

  Key key;
  std::uint32_t position;
};

/// A contiguous tensor as `outer` matrices of `length` rows, whose `inner` columns are its slices along one dimension.
struct SliceGrid {
  static SliceGrid along(const Tensor& tensor, std::int64_t dim) {
    SliceGrid grid{.outer = 1, .length = tensor.size(dim), .inner = 1};
    for (int other = 0; other < tensor.ndim(); ++other) {
      if (other != dim) (other < dim ? grid.outer : grid.inner) *= tensor.shape()[other];
    }
    return grid;
  }

  constexpr std::int64_t count() const { return outer * inner; }

  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// The slices of an input along one dimension, and those of the results, which have `kept` elements.
template <class Key>
struct SlicedCall {
  /// Either result may be undefined.
  SlicedCall(const Tensor& input, SliceGrid slices, bool descending, const Tensor& to_values, const Tensor& to_indices,
             std::int64_t kept_of_each)
      : keys(input, descending),
        grid(slices),
        inner(slices.inner),
        values(to_values.defined() ? to_values.raw_data() : nullptr),
        indices(to_indices.defined() ? data<std::int64_t>(to_indices) : nullptr),
        kept(kept_of_each) {}

  OPDOCK_GPU Key key(std::int64_t slice, std::int64_t position) const {
    return keys[offset(slice, position, grid.length)];
  }

  /// Makes the element at `position` the slice's result number `place`.
  OPDOCK_GPU void write(std::int64_t slice, std::int64_t place, std::int64_t position) const {
    const std::int64_t to = offset(slice, place, kept);
    if (values != nullptr) keys.copy(offset(slice, position, grid.length), values, to);
    if (indices != nullptr) indices[to] = position;
  }

  OPDOCK_GPU std::int64_t offset(std::int64_t slice, std::int64_t position, std::int64_t length) const {
    const auto split = inner.divide(slice);
    return (split.quotient * length + position) * grid.inner + split.remainder;
  }

  SortKeys<Key> keys;
  SliceGrid grid;
  Divider inner;
  void* values;
  std::int64_t* indices;
  std::int64_t kept;
};

}  // namespace opdock::gpu
