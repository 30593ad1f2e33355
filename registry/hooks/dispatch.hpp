// Where the table of ops turns to the dispatcher.
#pragma once

#include <opdock/schema.h>

#include <cstdint>

namespace opdock::core {

using CallFn = OpdockStatus (*)(const OpdockOp*, const OpdockValue*, std::int32_t, OpdockValue*) noexcept;

/// The quickest function that can serve every call of `op`.
CallFn entry_for(const OpdockOp& op);

}  // namespace opdock::core
