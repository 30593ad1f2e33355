// What the kernels and callers of `survey_indices` share.
#pragma once

#include <cstdint>

namespace opdock {

/// The first element of its result.
enum class IndexVerdict : std::uint8_t { canonical, unordered, malformed };

constexpr std::int64_t to_number(IndexVerdict verdict) { return static_cast<std::int64_t>(verdict); }

}  // namespace opdock
