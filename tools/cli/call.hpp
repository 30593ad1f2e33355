// A call of an op whose arguments are words of the command line.
#pragma once

#include <opdock/value.hpp>
#include <string>
#include <variant>
#include <vector>

#include "command.hpp"

namespace opdock::cli {

struct Result {
  std::string name;  ///< as in the signature; failing that "result", or among several its position
  std::variant<Tensor, Scalar> value;
};

/// Each word is a literal or `name=literal`. Tensors are moved to `device`. A list of tensors gives a result for each.
std::vector<Result> call_with_words(const OpdockOp* op, const Words& words, Device device);

}  // namespace opdock::cli
