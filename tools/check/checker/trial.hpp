// One check that a plugin passes or fails, and the ways in which it can fail.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace opdock::checker {

/// The kinds of fault, as reports name them.
namespace faults {
inline constexpr std::string_view kWrongValue = "wrong value";
inline constexpr std::string_view kUnwritten = "unwritten output";
inline constexpr std::string_view kOutOfBounds = "write out of bounds";
inline constexpr std::string_view kChangedInput = "changed input";
inline constexpr std::string_view kIgnoredStrides = "ignored strides";
inline constexpr std::string_view kLostLayout = "lost layout";
inline constexpr std::string_view kThreadDependent = "depends on threads";
inline constexpr std::string_view kLostNan = "lost NaN";
inline constexpr std::string_view kUnsynchronised = "missing synchronisation";
inline constexpr std::string_view kLeak = "leak";
inline constexpr std::string_view kCrash = "crash";
inline constexpr std::string_view kHang = "hang";
inline constexpr std::string_view kError = "error";
inline constexpr std::string_view kMissingError = "missing error";
inline constexpr std::string_view kUnserved = "no kernel";
inline constexpr std::string_view kRefused = "refused";
inline constexpr std::string_view kUnchecked = "nothing checked";
}  // namespace faults

struct Fault : std::runtime_error {
  Fault(std::string_view fault_kind, const std::string& message) : std::runtime_error(message), kind(fault_kind) {}

  std::string_view kind;  ///< one of `faults`
};

/// Is told of a call before it is made, since the call may never return.
using Announce = std::function<void(const std::string& call)>;

struct Trial {
  std::string name;
  std::int64_t elements;  ///< its usual size; 0 if it has only one
  /// Throws a Fault, or says whether the plugin's work was judged: it may have declined the call.
  std::function<bool(std::int64_t elements, const Announce& announce)> run;
};

}  // namespace opdock::checker
