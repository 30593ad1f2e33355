// Arguments and results as text, for the timeline.
#pragma once

#include <span>
#include <string_view>

#include "hooks/span.hpp"

namespace opdock::core {

/// These add a detail. The values need not have been checked, and long ones are cut short.
void describe_arguments(Span& span, const OpdockOp& op, std::span<const OpdockValue> args);
void describe_values(Span& span, std::string_view key, std::span<const OpdockValue> values);

}  // namespace opdock::core
