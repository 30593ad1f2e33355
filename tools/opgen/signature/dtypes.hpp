// Sets of dtypes, by the names that op definitions give them.
#pragma once

#include <opdock/types.h>

#include <string_view>
#include <vector>

#include "mistakes.hpp"

namespace opgen {

/// The dtype or the group called `name`.
OpdockDTypeSet dtype_set(std::string_view name, const Location& at = {});

/// The names of the members of `set`.
std::vector<std::string_view> dtype_names(OpdockDTypeSet set = ~OpdockDTypeSet{0});

/// "bool", "integer", "floating" or "complex".
std::string_view category_name(std::string_view dtype);

}  // namespace opgen
