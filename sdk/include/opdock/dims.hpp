// Shapes and strides, which never touch the heap.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <opdock/error.hpp>
#include <span>
#include <string>
#include <string_view>

namespace opdock {

/// Borrowed integers. A braced list lasts to the end of its statement.
struct IntSpan : std::span<const std::int64_t> {
  using span::span;
  constexpr IntSpan(std::span<const std::int64_t> values) : span(values) {}
  constexpr IntSpan(std::initializer_list<std::int64_t> values) : span(values.begin(), values.size()) {}

  constexpr int rank() const { return static_cast<int>(size()); }
};

constexpr bool operator==(IntSpan a, IntSpan b) {
  if (a.size() != b.size()) return false;
  // Lists are short: a plain loop beats the call to memcmp that std::equal makes.
  for (std::size_t index = 0; index < a.size(); ++index) {
    if (a[index] != b[index]) return false;
  }
  return true;
}

inline void append_text(std::string& text, IntSpan values) {
  text += '[';
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (index > 0) text += ", ";
    append_text(text, values[index]);
  }
  text += ']';
}

inline void check_rank(std::int64_t rank) {
  if (rank < 0 || rank > OPDOCK_MAX_RANK) {
    fail<ValueError>("a tensor has 0 to ", OPDOCK_MAX_RANK, " dimensions, got ", rank);
  }
}

/// One integer per dimension.
class Dims {
 public:
  Dims() {}  // NOLINT(modernize-use-equals-default): the default would zero all of values_ in `Dims{}`
  Dims(IntSpan values) { append(values); }
  Dims(std::initializer_list<std::int64_t> values) { append(values); }
  Dims(int rank, std::int64_t value) {
    while (rank_ < rank) push_back(value);
  }
  Dims(const Dims& other) { append(other); }
  Dims& operator=(const Dims& other) {
    if (this == &other) return *this;
    rank_ = 0;
    append(other);
    return *this;
  }
  ~Dims() = default;

  int rank() const { return rank_; }
  std::size_t size() const { return rank_; }
  bool empty() const { return rank_ == 0; }
  std::int64_t* data() { return values_.data(); }
  const std::int64_t* data() const { return values_.data(); }
  std::int64_t* begin() { return data(); }
  std::int64_t* end() { return data() + rank_; }
  const std::int64_t* begin() const { return data(); }
  const std::int64_t* end() const { return data() + rank_; }
  std::int64_t& operator[](std::int64_t dim) { return values_[dim]; }
  std::int64_t operator[](std::int64_t dim) const { return values_[dim]; }
  std::int64_t& back() { return values_[rank_ - 1]; }

  void push_back(std::int64_t value) {
    check_rank(rank_ + 1);
    values_[rank_++] = value;
  }
  void append(IntSpan values) {
    for (const std::int64_t value : values) push_back(value);
  }
  void insert(std::int64_t dim, std::int64_t value) {
    push_back(value);
    std::rotate(begin() + dim, end() - 1, end());
  }
  void erase(std::int64_t dim) {
    std::copy(begin() + dim + 1, end(), begin() + dim);
    --rank_;
  }

 private:
  std::array<std::int64_t, OPDOCK_MAX_RANK> values_;
  int rank_ = 0;
};

/// A set of dimensions: bit `d` stands for dimension `d`.
using DimSet = std::uint64_t;
constexpr bool contains(DimSet set, std::int64_t dim) { return (set >> dim & 1) != 0; }

/// Of dimensions that are not negative.
constexpr DimSet dim_set(IntSpan dims) {
  DimSet set = 0;
  for (const std::int64_t dim : dims) set |= DimSet{1} << dim;
  return set;
}

/// How many parts of `size`, which is positive, cover `count`.
constexpr std::int64_t divide_up(std::int64_t count, std::int64_t size) {
  return (count / size) + (count % size > 0 ? 1 : 0);
}

/// Counts a negative `dim` from the end. A 0-d tensor takes 0 and -1, as if it had one dimension.
inline std::int64_t wrap_dim(std::int64_t dim, std::int64_t rank, std::string_view argument = "dim") {
  const std::int64_t limit = std::max<std::int64_t>(rank, 1);
  if (dim < -limit || dim >= limit) {
    fail<IndexError>("'", argument, "' must be in [", -limit, ", ", limit - 1, "], got ", dim);
  }
  return dim < 0 ? dim + limit : dim;
}

/// Wraps each of `dims` and refuses one that comes twice.
inline DimSet wrap_dims(IntSpan dims, std::int64_t rank, std::string_view argument = "dim") {
  DimSet set = 0;
  for (const std::int64_t given : dims) {
    const std::int64_t dim = wrap_dim(given, rank, argument);
    if (contains(set, dim)) fail<ValueError>("'", argument, "' names dimension ", dim, " twice: ", dims);
    set |= DimSet{1} << dim;
  }
  return set;
}

/// The number of elements. Refuses a negative size, and sizes whose product overflows even if one of them is zero.
inline std::int64_t count_elements(IntSpan shape) {
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) fail<ValueError>("a size cannot be negative, got the shape ", shape);
    empty |= size == 0;
    if (size != 0 && __builtin_mul_overflow(product, size, &product)) {
      fail<ValueError>("the shape ", shape, " has more than 2^63 elements");
    }
  }
  return empty ? 0 : product;
}

/// Grows `shape` to what it and `other` broadcast to.
inline void broadcast_into(Dims& shape, IntSpan other) {
  const int shared = std::min(shape.rank(), other.rank());
  for (int back = 1; back <= shared; ++back) {
    const std::int64_t mine = shape[shape.rank() - back];
    const std::int64_t theirs = other[other.rank() - back];
    if (mine != theirs && mine != 1 && theirs != 1) {
      fail<ValueError>("the shapes ", IntSpan(shape), " and ", other, " do not broadcast: ", mine, " against ", theirs);
    }
  }
  while (shape.rank() < other.rank()) shape.insert(0, 1);
  for (int back = 1; back <= other.rank(); ++back) {
    if (other[other.rank() - back] != 1) shape[shape.rank() - back] = other[other.rank() - back];
  }
}

inline Dims contiguous_strides(IntSpan shape) {
  Dims strides(shape.rank(), 1);
  for (int dim = shape.rank() - 1; dim > 0; --dim) {
    strides[dim - 1] = strides[dim] * std::max<std::int64_t>(shape[dim], 1);
  }
  return strides;
}

}  // namespace opdock
