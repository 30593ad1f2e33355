// What cuBLASLt may assume of a product's addresses.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "library/gemm.hpp"

namespace opdock::gpu {

/// What an algorithm may assume of each matrix of a batch. There are few answers, so that views of one shape share a
/// plan.
inline std::uint32_t alignment_of(const GemmMatrix& matrix, DType dtype) {
  const std::uintptr_t bits =
      reinterpret_cast<std::uintptr_t>(matrix.data) | matrix.batch_stride * size_of(dtype) | 256;
  const auto lowest = static_cast<std::uint32_t>(bits & -bits);
  return lowest == 256 ? lowest : std::min<std::uint32_t>(lowest, 16);
}

/// No preference tells the heuristics of a bias that is not aligned to 16 bytes, or of complex elements that are
/// aligned only as their parts are. A kernel that they chose would fault, and take the whole context with it.
inline bool is_aligned_enough(const Gemm& call) {
  const auto holds_whole_elements = [&](const GemmMatrix& matrix) {
    return std::cmp_greater_equal(alignment_of(matrix, call.dtype), size_of(call.dtype));
  };
  return reinterpret_cast<std::uintptr_t>(call.bias) % 16 == 0 &&
         std::ranges::all_of(std::array{call.a, call.b, call.c, call.d}, holds_whole_elements);
}

}  // namespace opdock::gpu
