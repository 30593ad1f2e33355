// Ops and dtypes by the names that users type. A misspelt one is answered with the nearest.
#pragma once

#include <opdock/schema.h>

#include <opdock/dtype.hpp>
#include <string>

#include "command.hpp"

namespace opdock::cli {

const OpdockOp* op_named(const std::string& name);
DType dtype_named(const std::string& name);

/// The value of a numeric option. Throws a UsageError unless it is a whole number from `least` to `most`.
std::int64_t number_in(const char* option, const std::string& text, std::int64_t least, std::int64_t most);

/// "; did you mean 'NAME'?", or nothing.
std::string suggest_op(const std::string& wrong);

/// One of the lists of an OpdockOpDef, which end in null and may be null.
Words words_of(const char* const* list);

}  // namespace opdock::cli
