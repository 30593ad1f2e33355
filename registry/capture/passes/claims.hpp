// Letting plugins' fusers take over steps.
#pragma once

#include <cstdint>

#include "capture/graph.hpp"

namespace opdock::core {

/// Puts one fused step in the place of each claim, and returns how many steps were claimed. It runs plugins' code,
/// which may call ops. Throws PluginError for a claim that breaks the rules of <opdock/fusion.h>.
std::int64_t offer_to_fusers(Graph& graph);

}  // namespace opdock::core
