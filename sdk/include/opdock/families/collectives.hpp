// What the kernels of collective ops share: a group's facts, and the checks that need its size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/ops/collectives.hpp>
#include <vector>

namespace opdock {

struct GroupInfo {
  std::int64_t rank;  ///< -1 outside the group
  std::int64_t size;  ///< 0 once it has been destroyed; its number is never used again
  std::int64_t timeout_ms;
};

inline GroupInfo describe_group(std::int64_t group) {
  const Tensor facts = group_info(group);
  const std::int64_t* values = facts.data<std::int64_t>();
  return {.rank = values[0], .size = values[1], .timeout_ms = values[2]};
}

/// Runs checks that come before the ranks compare their calls. If they throw, the other ranks' call fails too, instead
/// of pairing with this rank's next one.
template <class Checks>
auto checked_for_group(std::int64_t group, Checks checks) {
  try {
    return checks();
  } catch (...) {
    // Lists of unequal lengths are wrong in any group.
    guard([&] { check_agreement(Ints(), Ints{0}, Ints(), {}, group); });
    throw;
  }
}

/// 64 bits that stand for a list of integers, such as a shape, when ranks compare their calls.
inline std::int64_t shape_digest(IntSpan values) {
  std::uint64_t digest = values.size();
  for (const std::int64_t value : values) {
    digest = (digest + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
    digest = ((digest ^ digest >> 29) + static_cast<std::uint64_t>(value)) * 0x94d049bb133111eb;
    digest ^= digest >> 32;
  }
  return static_cast<std::int64_t>(digest);
}

/// The shape without its first dimension.
inline IntSpan row_shape(const Tensor& tensor) {
  const IntSpan shape = tensor.shape();
  return {shape.data() + std::min(1, tensor.ndim()), shape.data() + tensor.ndim()};
}

inline void require_rank(std::int64_t rank, std::int64_t size) {
  if (rank < 0 || rank >= size) fail<ValueError>("there is no rank ", rank, " in a group of ", size);
}

/// `whole` must hold `size` tensors like `part`: stacked, joined along the first dimension, or flat.
inline void require_parts(const Tensor& whole, const Tensor& part, std::int64_t size) {
  const bool arranged = whole.ndim() <= 1 || row_shape(whole) == part.shape() || row_shape(whole) == row_shape(part);
  if (!arranged || whole.numel() % size != 0 || whole.numel() / size != part.numel()) {
    fail<ValueError>("the shape ", whole.shape(), " is not that of ", size, " tensors of the shape ", part.shape());
  }
}

/// How many elements of `tensor` belong to each of `size` ranks, given their rows or None.
inline std::vector<std::int64_t> split_counts(const Tensor& tensor, const Optional<Ints>& splits, std::int64_t size) {
  const std::int64_t rows = tensor.size(0);
  std::vector<std::int64_t> counts(size, rows / size);
  if (splits && !splits->empty()) {
    counts.assign(splits->begin(), splits->end());
    if (std::ssize(counts) != size) fail<ValueError>("there are ", counts.size(), " split sizes for ", size, " ranks");
  }
  std::int64_t left = rows;
  for (const std::int64_t count : counts) left = count < 0 || left < 0 ? -1 : left - count;
  if (left != 0) fail<ValueError>(rows, " rows do not split into ", IntSpan(counts));
  for (std::int64_t& count : counts) count *= rows > 0 ? tensor.numel() / rows : 0;
  return counts;
}

}  // namespace opdock
