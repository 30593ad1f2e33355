// How the tensors that one call writes lie to each other, and to those that it reads.
#pragma once

#include "dispatch/call.hpp"

namespace opdock::core {

/// Refuses written tensors that share memory, and tells whether one that is only read may overlap a written one. It
/// sorts them by address, since lists can hold thousands.
bool survey_written_memory(const Call& call);

}  // namespace opdock::core
