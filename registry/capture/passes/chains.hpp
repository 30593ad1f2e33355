// The pass that merges elementwise steps.
#pragma once

#include <cstdint>

#include "capture/graph.hpp"

namespace opdock::core {

/// Replaces blocks and copies on the CPU that hand each other elements by steps that do all their work in one walk,
/// with the same bits. Returns how many of the steps that it was given are now inside those.
std::int64_t fuse_chains(Graph& graph);

}  // namespace opdock::core
