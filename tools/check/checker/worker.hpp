// The child process of `opdock check`, which alone runs a plugin's code.
#pragma once

#include <string>
#include <string_view>

#include "checker/request.hpp"

namespace opdock::checker {

/// The descriptor on which a worker sends its messages, a JSON object to a line. Their keys:
///
///   target              from `list`: {plugin, device, op} to be checked
///   skipped, complaint  from `list`: {plugin, reason}, of one that is refused, and one whose kernels are
///   note                what limits the checks of this op
///   trial, elements     a trial begins
///   call                what it is about to call
///   judged              it has passed, and whether it judged the plugin's work
///   fault, message      it has failed; this is the last message
///   done                the last message otherwise
inline constexpr int kMessageDescriptor = 3;

inline constexpr std::string_view kListJob = "list";
/// The request names one plugin, device and op.
inline constexpr std::string_view kRunJob = "run";

void work(std::string_view job, const Request& request);

}  // namespace opdock::checker
