// Rewrites of a graph, in the order applied. Each takes time linear in its steps, and keeps what a replay computes.
#pragma once

#include <cstdint>

#include "capture/graph.hpp"

namespace opdock::core {

/// A step that overwrites the whole of an intermediate gets a new storage, so that most are written just once:
/// `x.relu_()` then looks like `relu(x)`. It also gives the storages of the graph's results their Home.
void rename_overwritten(Graph& graph);

/// These return how many steps they did away with.
std::int64_t drop_dead_steps(Graph& graph);
std::int64_t fold_constants(Graph& graph);

/// Frees the constants that no step or result uses any more.
void drop_unused_constants(Graph& graph);

}  // namespace opdock::core
