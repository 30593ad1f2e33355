// What both kernels for attention know of a call.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <opdock/families/attention.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {

/// A call with more dimensions of heads than this is left to the decomposition.
inline constexpr int kMostHeadDims = 6;

struct AttentionCall : AttentionHead {
  Offsets<kParts, kMostHeadDims> heads;
  const void* query;
  const void* key;
  const void* value;
  const void* mask;  ///< may be null
  void* result;
  DType mask_dtype;
  double scale;

  /// The score of a query and key that exist, from their product. `head` is the mask's offset.
  template <class T>
  OPDOCK_GPU Wide<T> score(Wide<T> product, std::int64_t head, std::int64_t row, std::int64_t column) const {
    using Real = Wide<T>;
    if (is_causal && column > row) return hidden<Real>();
    const Real scaled = product * static_cast<Real>(scale);
    if (mask == nullptr) return scaled;
    const std::int64_t offset = head + row * row_strides[kMask] + column * column_strides[kMask];
    if (mask_dtype == DType::boolean)
      return scaled + (static_cast<const Bool*>(mask)[offset].byte != 0 ? 0 : hidden<Real>());
    if (mask_dtype == DType::float32) return scaled + static_cast<const float*>(mask)[offset];
    return scaled + widen(static_cast<const T*>(mask)[offset]);
  }

  /// A query that sees no key gives zeros.
  template <class T>
  OPDOCK_GPU void store(std::int64_t head, std::int64_t row, std::int64_t column, Wide<T> sum, Wide<T> total) const {
    static_cast<T*>(result)[head + row * row_strides[kResult] + column * column_strides[kResult]] =
        convert<T>(total == 0 ? sum : sum / total);
  }

  template <class Real>
  OPDOCK_GPU static Real hidden() {
    return -std::numeric_limits<Real>::infinity();
  }
  /// The peak of no scores. As it is finite, hidden scores lie infinitely far below it.
  template <class Real>
  OPDOCK_GPU static Real no_peak() {
    return std::numeric_limits<Real>::lowest();
  }
};

}  // namespace opdock::gpu
