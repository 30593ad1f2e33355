// The table of <opdock/trace.h>.
#pragma once

#include <opdock/trace.h>

namespace opdock::core {

extern const OpdockTraceApi kTraceApi;

}  // namespace opdock::core
