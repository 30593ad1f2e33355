// The one walk behind every reduction: any dimensions and strides, combined pairwise, on any number of threads.
#pragma once

#include <opdock/plugin.h>

#include <cstdint>
#include <opdock/value.hpp>

namespace opdock::cpu {

/// The most elements in a leaf.
inline constexpr std::int64_t kLeafElements = 32 << 10;
/// The partials of one call of a Reducer fit in this, and so stay in the first-level cache.
inline constexpr std::int64_t kGroupBytes = 8 << 10;
/// The most rows that `Reducer::across` is given. A byte can count them.
inline constexpr std::int64_t kTallestLeaf = 256;
/// It walks this many side by side, which the prefetcher can still follow.
inline constexpr std::int64_t kRowsAtOnce = 16;

/// Rows of adjacent elements.
struct Leaf {
  const void* data;
  std::int64_t row_stride;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t position;           ///< of its first element along the reduced dimension; only for an ordered Reducer
  const void* settings = nullptr;  ///< the Reducer's
};

/// One reduction of one dtype. A partial is what it knows of some of the elements of one result.
struct Reducer {
  DType input;                 ///< of a leaf; a tensor of another dtype is converted on the way
  DType output;                ///< of the value that a finished partial begins with; it is converted to the result's
  std::int64_t partial_bytes;  ///< a multiple of the size of `output`
  std::int64_t cost;           ///< time per element, where a sum takes 1
  /// A partial begins with the int64 position of an element. The reduced dimensions must then amount to one.
  bool ordered;
  /// Makes a partial of each row.
  void (*along)(const Leaf& leaf, void* partials);
  /// Makes a partial of each column.
  void (*across)(const Leaf& leaf, void* partials);
  /// `later` may hold elements from between those of `partials`.
  void (*merge)(void* partials, const void* later, std::int64_t count, const void* settings);
  /// Given the number of elements behind each partial. May be null.
  void (*finish)(void* partials, std::int64_t count, std::int64_t reduced_count, const void* settings);
  OpdockTileCopyFn copy;
  /// Whether no further element could change any of these partials. May be null.
  bool (*is_settled)(const void* partials, std::int64_t count) = nullptr;
  DType second_output = DType::int64;  ///< of the value after `output`, and of its size; only for a second result
  const void* settings = nullptr;      ///< the arguments of the call that its functions need

  constexpr Reducer with(const void* arguments) const {
    Reducer set = *this;
    set.settings = arguments;
    return set;
  }
};

/// Elements in CPU memory, as a tensor has them.
struct Strided {
  void* data;
  DType dtype;
  IntSpan shape;
  IntSpan strides;

  static Strided of(const Tensor& tensor) {
    return {tensor.raw_data(), tensor.dtype(), tensor.shape(), tensor.strides()};
  }
};

/// Contiguous memory for results.
struct Results {
  void* data = nullptr;
  DType dtype = DType::int64;

  static Results of(const Tensor& tensor) { return {tensor.raw_data(), tensor.dtype()}; }
};

/// Writes one element for each index of the dimensions that are not `reduced`, in row-major order. There must be at
/// least one. How elements are combined depends on the shape and strides, and never on the threads.
void reduce(const Reducer& reducer, const Strided& input, DimSet reduced, Results first, Results second = {});

/// `result` is contiguous.
void reduce(const Reducer& reducer, const Tensor& input, DimSet reduced, const Tensor& result, Results second = {});

}  // namespace opdock::cpu
