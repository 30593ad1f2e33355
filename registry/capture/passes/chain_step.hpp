// Turns a chain into the one step that computes it.
#pragma once

#include "capture/passes/chain.hpp"

namespace opdock::core {

Step make_chain_step(const Graph& graph, const Chain& chain, const LastUses& last_uses);

}  // namespace opdock::core
