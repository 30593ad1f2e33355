// A tile as the loops get it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/families/indexing.hpp>

#include "indexing/tiling.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

/// The values of a batch's indices that one thread follows: `span` of them from `low` on.
struct Share {
  bool is_whole() const { return span == UINT64_MAX; }
  bool holds(std::int64_t index) const { return static_cast<std::uint64_t>(index) - low < span; }

  std::int64_t low = INT64_MIN / 2;
  std::uint64_t span = UINT64_MAX;
};

/// A tile with one int64 index per position. The steps of both tensors are in bytes.
struct Batch {
  const std::int64_t* indices;
  Steps index_steps;
  const IndexRange* range;  ///< null if the indices have been checked
  std::int64_t step;        ///< in the indexed tensor, per unit of an index
  std::byte* indexed;
  Steps indexed_steps;
  std::byte* dense;
  Steps dense_steps;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t length;
  DType dtype;
  Misses misses;
  Share share;  ///< for slices
  std::uint32_t hints;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing
