// Which bytes a strided tensor spans, and whether two meet.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>
#include <optional>

namespace opdock {

/// Relative to a data pointer; `end` is past the last byte.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

namespace detail {

inline std::optional<ByteRange> range_unless_overflow(IntSpan shape, const std::int64_t* strides, DType dtype,
                                                      std::int64_t offset) {
  ByteRange range{.begin = offset, .end = offset};
  bool overflow = false;
  for (int dim = 0; dim < shape.rank(); ++dim) {
    std::int64_t reach = 0;
    overflow |= __builtin_mul_overflow(shape[dim] - 1, strides[dim], &reach);
    if (reach < 0) {
      overflow |= __builtin_add_overflow(range.begin, reach, &range.begin);
    } else {
      overflow |= __builtin_add_overflow(range.end, reach, &range.end);
    }
  }
  overflow |= __builtin_add_overflow(range.end, 1, &range.end);
  overflow |= __builtin_mul_overflow(range.begin, size_of(dtype), &range.begin);
  overflow |= __builtin_mul_overflow(range.end, size_of(dtype), &range.end);
  return overflow ? std::nullopt : std::optional(range);
}

}  // namespace detail

/// What a non-empty tensor that starts `offset` elements past the pointer spans. Throws if that overflows.
inline ByteRange byte_range(IntSpan shape, const std::int64_t* strides, DType dtype, std::int64_t offset = 0) {
  const std::optional range = detail::range_unless_overflow(shape, strides, dtype, offset);
  if (!range) fail<ValueError>("the strides ", IntSpan(strides, shape.size()), " reach past 2^63 bytes");
  return *range;
}

/// True if their address ranges meet, even where their elements interleave. Never throws.
inline bool may_overlap(const Tensor& a, const Tensor& b) {
  if (a.numel() == 0 || b.numel() == 0 || a.device() != b.device()) return false;
  const auto addresses_of = [](const Tensor& tensor) {
    // A tensor whose range overflows is refused when it is made.
    const ByteRange range =
        detail::range_unless_overflow(tensor.shape(), tensor.strides().data(), tensor.dtype(), 0).value_or(ByteRange{});
    const auto start = reinterpret_cast<std::intptr_t>(tensor.raw_data());
    return ByteRange{.begin = start + range.begin, .end = start + range.end};
  };
  const ByteRange first = addresses_of(a);
  const ByteRange second = addresses_of(b);
  return first.begin < second.end && second.begin < first.end;
}

}  // namespace opdock
