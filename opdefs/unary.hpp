// The argument checks of unary.yaml.
#pragma once

#include <opdock/args/unary.hpp>
#include <opdock/error.hpp>

namespace opdock::rules {

inline void integers_stay_whole(const args::round& args, DType dtype) {
  if (args.decimals < 0 && category(dtype) == Category::integer) {
    fail<ValueError>("decimals is ", args.decimals, ", but must not be negative for ", dtype);
  }
}

}  // namespace opdock::rules
