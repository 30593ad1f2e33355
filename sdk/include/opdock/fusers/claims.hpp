// Adding to a claim what its function will need, and finding that again in a replay.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/fusion.hpp>

namespace opdock::fusing {

/// Adds to what a claim reads, and gives the position in FusedCall::reads.
inline std::size_t add_read(Claim& claim, const Tensor& tensor) {
  claim.reads.push_back(tensor);
  return claim.reads.size() - 1;
}

/// Adds room to a claim's scratch memory, and gives its offset in bytes, which is a multiple of 64.
inline std::int64_t add_scratch(Claim& claim, std::int64_t bytes) {
  const std::int64_t offset = divide_up(claim.scratch_bytes, 64) * 64;
  claim.scratch_bytes = offset + bytes;
  return offset;
}

template <class T>
T* scratch_at(const FusedCall& call, std::int64_t offset) {
  return reinterpret_cast<T*>(static_cast<std::byte*>(call.scratch) + offset);
}

}  // namespace opdock::fusing
