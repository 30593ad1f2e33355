// One value on the command line, read as Python would write it.
#pragma once

#include <opdock/value.hpp>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace opdock::cli {

struct Literal;
using List = std::vector<Literal>;
struct None {};

/// A Tensor is one that was loaded from a file.
struct Literal {
  std::variant<None, Scalar, std::string, Tensor, List> value;
};

/// A word that names a file, or looks as if it should, is loaded. Any other word is a string.
Literal parse_literal(std::string_view text);

/// Whether `text` holds a dot or a slash and is the path of a file that exists, perhaps with `:NAME` after it.
bool names_a_file(std::string_view text);

/// From `FILE` or `FILE:NAME`. Both parts may hold colons.
Tensor load_file(std::string_view text);

/// From a number or nested lists of numbers, with the dtype that PyTorch would choose.
Tensor tensor_from(const Literal& literal);

}  // namespace opdock::cli
