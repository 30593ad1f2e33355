// Matching positional and keyword arguments to one of an op's overloads.
#pragma once

#include <span>

#include "table/op.hpp"

namespace opdock::core {

struct GivenArguments {
  std::span<const OpdockValue> positional;
  std::span<const char* const> keywords;
  const OpdockValue* keyword_values;
};

/// See OpdockApi::bind. Throws TypeError with what each overload lacks.
const OpdockOp& bind(const OpdockOp& first, const GivenArguments& given, OpdockValue* args);

}  // namespace opdock::core
