// Where in a workspace each intermediate lies.
#pragma once

#include <cstdint>
#include <vector>

#include "capture/graph.hpp"

namespace opdock::core {

struct MemoryPlan {
  struct Block {
    Device device;
    std::int64_t bytes;
  };
  struct Place {
    std::int32_t block = -1;  ///< -1 unless the storage is an intermediate that some step uses
    std::int64_t offset = 0;
  };

  /// Intermediates share memory if their lifetimes do not meet, and an elementwise result may replace an operand.
  explicit MemoryPlan(const Graph& graph);

  std::int64_t total_bytes() const;

  std::vector<Block> blocks;  ///< what a workspace allocates
  std::vector<Place> places;  ///< per storage
};

}  // namespace opdock::core
