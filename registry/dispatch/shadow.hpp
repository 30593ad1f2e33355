// Shadow mode: each kernel call on an accelerator is repeated on the CPU, and a difference is logged.
#pragma once

#include "dispatch/call.hpp"

namespace opdock::core {

/// Whether OPDOCK_SHADOW is set.
bool is_shadowing();

/// As serve. The caller gets the kernel's results, right or wrong.
bool serve_with_shadow(Call& call, const Candidate& candidate);

}  // namespace opdock::core
